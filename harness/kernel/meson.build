sources += files('agree.c', 'builtin.c', 'canary_spirv.c', 'canary_text.c', 'export.c', 'fit.c', 'glsl.c', 'ini.c',
  'kernel.c', 'launch.c', 'manifest.c', 'pass.c', 'portable.c', 'program.c', 'reflect_glsl_es.c', 'reflect_opencl.c',
  'reflect_spirv.c', 'reflect_wgsl.c', 'scan.c', 'slice.c', 'source.c', 'starter.c', 'term.c', 'translate.c', 'tuning.c',
  'unit.c')

# Only its header: the library is loaded at run time.
dependencies += dependency('shaderc').partial_dependency(compile_args: true, includes: true)
