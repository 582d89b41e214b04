custom_target('manual page', output: 'assay.1', command: [find_program('make-man'), assay], capture: true,
  install: true, install_dir: get_option('mandir') / 'man1')
install_data('completion.bash', rename: 'assay', install_dir: get_option('datadir') / 'bash-completion/completions')
