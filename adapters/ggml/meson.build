# ggml has no pkg-config file everywhere, so it is looked for under a prefix, and then on the compiler's own paths.
ggml_prefix = get_option('ggml_prefix')
if ggml_prefix == '' and fs.is_dir(fs.parent(extras) / 'ggml/include')
  ggml_prefix = fs.parent(extras) / 'ggml'
endif
ggml_folders = []
ggml = []
ggml_headers = declare_dependency()
if ggml_prefix != '' and get_option('ggml').allowed()
  ggml_folders = [ggml_prefix / 'lib', ggml_prefix / 'lib64']
  # After the system's folders, since a conda prefix also has other headers.
  ggml_headers = declare_dependency(compile_args: ['-idirafter', ggml_prefix / 'include'])
endif
has_ggml = cc.has_header_symbol('ggml.h', 'ggml_fill_inplace', dependencies: ggml_headers, required: get_option('ggml'))
foreach name : has_ggml ? ['ggml', 'ggml-base'] : []
  ggml += cc.find_library(name, dirs: ggml_folders, required: get_option('ggml'))
  has_ggml = has_ggml and ggml[-1].found()
endforeach
if not has_ggml
  subdir_done()
endif

# Older releases lack the gated delta rule, and newer ones give it a count of states to keep.
ggml_features = []
foreach takes_count, last : {'0': '', '1': ', 1'}
  call = 'void *f(void) { return ggml_gated_delta_net(0, 0, 0, 0, 0, 0, 0@0@); }'.format(last)
  if cc.compiles('#include <ggml.h>\n' + call, args: '-Werror=implicit', dependencies: ggml_headers)
    ggml_features += '-DDELTA_NET_TAKES_COUNT=' + takes_count
  endif
endforeach

assay_ggml = executable('assay-ggml', 'backend.c', 'declarations.c', 'graph.c', 'main.c', 'runs.c', 'store.c', 'subject.c',
  'graphs/attention.c', 'graphs/copies.c', 'graphs/experts.c', 'graphs/products.c', 'graphs/recurrent.c',
  'graphs/rows.c', c_args: ggml_features,
  dependencies: [cli_dep, ggml_headers, ggml], install: true, install_rpath: ':'.join(ggml_folders))
install_subdir('declarations', install_dir: get_option('datadir') / 'assay/ggml')
