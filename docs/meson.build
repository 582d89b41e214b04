custom_target('manual page', output: 'assay.1', command: [find_program('make-man'), assay], capture: true,
  install: true, install_dir: get_option('mandir') / 'man1')
if has_ggml
  custom_target('manual page of assay-ggml', output: 'assay-ggml.1', command: [find_program('make-man'), assay_ggml],
    capture: true, install: true, install_dir: get_option('mandir') / 'man1')
endif
install_data('completion.bash', rename: 'assay', install_dir: get_option('datadir') / 'bash-completion/completions')

# Here so that it is compiled and linted with the rest.
executable('softmax-example', 'examples/library/softmax.c', dependencies: [assay_dep, cc.find_library('m')],
  build_by_default: not meson.is_subproject())
