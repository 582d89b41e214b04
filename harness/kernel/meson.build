sources += files('agree.c', 'builtin.c', 'chain.c', 'edit.c', 'expanded.c', 'export.c', 'expression.c', 'fit.c', 'glsl.c',
  'kernel.c', 'language.c', 'language/glsl.c', 'language/glsl_es.c', 'language/opencl.c', 'language/spirv.c',
  'language/spirv_constants.c', 'language/wgsl.c', 'language/wgsl_directives.c', 'language/wgsl_overrides.c',
  'preprocess.c', 'launch.c', 'manifest.c', 'manifest_include.c', 'manifest_let.c', 'manifest_read.c',
  'outline.c', 'pass_read.c', 'portable.c', 'program.c',
  'slice.c', 'source.c', 'token.c', 'translate.c', 'translate_c.c', 'tuning.c', 'variant.c', 'where.c',
  'draft.c', 'draft_text.c', 'guess.c', 'sketch.c', 'language/opencl_sketch.c', 'language/wgsl_sketch.c')
sources += files('args_read.c', 'language/wgsl_layout.c', 'members.c', 'members_read.c')
sources += files('prepares_read.c', 'view.c')

# Only its header: the library is loaded at run time.
dependencies += dependency('shaderc').partial_dependency(compile_args: true, includes: true)
