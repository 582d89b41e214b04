sources += files('agree.c', 'builtin.c', 'export.c', 'fit.c', 'glsl.c', 'ini.c', 'kernel.c', 'launch.c', 'manifest.c', 'pass.c',
  'program.c', 'reflect_spirv.c', 'slice.c', 'source.c', 'term.c', 'tuning.c', 'unit.c')

# Only its header: the library is loaded at run time.
dependencies += dependency('shaderc').partial_dependency(compile_args: true, includes: true)
