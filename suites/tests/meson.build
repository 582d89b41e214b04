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

# Each folder lists its programs in `programs`, the files that they share in `shared`, and further
# dependencies in `needs`.
foreach area : ['base', 'reference', 'op', 'device', 'kernel', 'check', 'load', 'model', 'bench', 'mutate', 'report',
                'cli', 'ship', 'release']
  shared = []
  needs = []
  subdir(area)
  foreach program : programs
    name = area + '-' + program
    test(name, executable(name, area / program + '.c', shared, dependencies: [test_dep, needs]), suite: area, depends: assay,
      timeout: 900)
  endforeach
endforeach
