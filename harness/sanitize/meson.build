sources += files('arithmetic.c', 'control.c', 'declarations.c', 'host_launch.c', 'interpreter.c', 'matrix.c', 'memory.c',
  'module.c', 'oclgrind.c', 'oclgrind_images.c', 'oclgrind_log.c', 'overlap.c', 'sanitize.c', 'subgroup.c', 'values.c')
sources += files('compute_sanitizer.c', 'lone_dispatch.c')
