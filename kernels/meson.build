# Every file in the folders here is embedded. The depfile names the folders too, so a new file is noticed.
sources += custom_target('embedded kernels', output: 'embedded.c', depfile: 'embedded.d',
  command: [find_program('make-table'), meson.current_source_dir(), '@OUTPUT@', '@DEPFILE@'])
