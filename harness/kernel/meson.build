sources += files('agree.c', 'args_read.c', 'builtin.c', 'chain.c', 'draft.c', 'draft_text.c', 'edit.c', 'expanded.c',
  'export.c', 'expression.c', 'fit.c', 'gather.c', 'glsl.c', 'guess.c', 'habits.c',
  'kernel.c', 'language.c', 'launch.c', 'manifest.c',
  'manifest_include.c', 'manifest_let.c', 'manifest_read.c', 'member_names.c', 'members.c', 'members_read.c',
  'outline.c', 'overlap.c', 'pass_read.c', 'portable.c', 'prepares_read.c', 'preprocess.c', 'program.c', 'sketch.c', 'slice.c',
  'source.c', 'token.c', 'translate.c', 'translate_c.c', 'tuning.c', 'variant.c', 'view.c', 'where.c',
  'language/arguments.c', 'language/cuda.c', 'language/cuda_sketch.c',
  'language/glsl.c', 'language/glsl_es.c', 'language/opencl.c', 'language/opencl_sketch.c', 'language/spirv.c',
  'language/spirv_constants.c', 'language/wgsl.c', 'language/wgsl_directives.c', 'language/wgsl_layout.c',
  'language/wgsl_overrides.c', 'language/wgsl_sketch.c')

# Only its header: the library is loaded at run time.
dependencies += dependency('shaderc').partial_dependency(compile_args: true, includes: true)
