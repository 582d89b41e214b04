sources += files('decode.c', 'experts.c', 'fuse.c', 'heads.c', 'patterns.c', 'prefill.c', 'residual.c', 'rewrite.c')
