# Every file in the folders here is embedded, and so are the examples, which `assay new` writes. The depfile names the
# folders too, so a new file is noticed.
sources += custom_target('embedded kernels', output: 'embedded.c', depfile: 'embedded.d',
  command: [find_program('make-table'), meson.project_source_root(), '@OUTPUT@', '@DEPFILE@'])
