# Each op family's file is named in the table of ops, harness/op/ops/meson.build.
sources += files('blocks.c', 'bound.c', 'expert_groups.c', 'format.c')
sources += files('fast/attention.c', 'fast/panel.c', 'fast/parallel.c', 'fast/products.c', 'fast/unpack.c')
