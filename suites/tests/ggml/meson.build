programs = ['adapter']
paths = []
if has_ggml
  faulty = executable('assay-ggml-faulty', 'faulty.c', objects: assay_ggml.extract_all_objects(recursive: false),
    dependencies: [cli_dep, ggml_headers, ggml],
    link_args: ['-Wl,--wrap=ggml_soft_max_ext,--wrap=ggml_neg,--wrap=ggml_gelu,--wrap=ggml_view_2d'])
  plugin = shared_module('test-back-end', 'plugin.c', dependencies: [ggml_headers, ggml])
  paths = ['-DTEST_GGML="@0@"'.format(assay_ggml.full_path()), '-DTEST_FAULTY="@0@"'.format(faulty.full_path()),
           '-DTEST_PLUGIN="@0@"'.format(plugin.full_path())]
  built_first = [assay_ggml, faulty, plugin]
endif
needs = [declare_dependency(compile_args: paths)]
