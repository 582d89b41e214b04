if meson.is_subproject() and not get_option('tests').enabled()
  subdir_done()
endif
check = dependency('check', required: get_option('tests'), include_type: 'system')
mpfr = dependency('mpfr', required: get_option('tests'))
if not check.found() or not mpfr.found()
  subdir_done()
endif

support = static_library('test-support', 'support.c', dependencies: [core_dep, check],
  c_args: ['-DTEST_ROOT="@0@"'.format(meson.project_source_root()), '-DTEST_ASSAY="@0@"'.format(assay.full_path())])
test_dep = declare_dependency(link_with: support, include_directories: '.', dependencies: [core_dep, check, mpfr])

# Python cannot load a library that was built with a sanitizer. The test is among the longest, so it starts first.
if get_option('b_sanitize') == 'none'
  test('python', find_program('../python/run'), args: meson.project_build_root(), suite: 'python',
    depends: python_package, timeout: 1800, priority: 1)
endif

# Each folder lists its programs in `programs`, the files that they share in `shared`, further
# dependencies in `needs`, and the programs that they run in `built_first`.
foreach area : ['base', 'reference', 'op', 'device', 'kernel', 'check', 'load', 'model', 'bench', 'mutate', 'report',
                'cli', 'ship', 'ggml', 'release']
  shared = []
  needs = []
  built_first = []
  subdir(area)
  foreach program : programs
    name = area + '-' + program
    test(name, executable(name, area / program + '.c', shared, dependencies: [test_dep, needs]), suite: area, depends: [assay, built_first],
      timeout: 900)
  endforeach
endforeach
