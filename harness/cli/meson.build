# In the order of `assay --help`.
commands = ['devices', 'list', 'new', 'check', 'mutate', 'bench', 'tune', 'run', 'perplexity', 'tokenize', 'compare',
            'merge', 'report']

cli_sources = files('choose.c', 'console.c', 'gate.c', 'main.c', 'model.c', 'model_report.c', 'select.c', 'timing.c',
  'timing_model.c')
command_list = ''
foreach command : commands
  cli_sources += files(command + '.c')
  command_list += ' X(@0@)'.format(command)
endforeach
config.set('ASSAY_COMMANDS(X)', command_list)
