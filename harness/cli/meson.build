# In the order of `assay --help`.
commands = ['devices', 'list', 'new', 'check', 'mutate', 'bench', 'tune', 'run', 'perplexity', 'tokenize', 'compare',
            'merge', 'report']

cli_sources = files('console.c', 'main.c', 'options.c', 'shared.c')
command_list = ''
foreach command : commands
  cli_sources += files(command + '.c')
  command_list += ' X(@0@)'.format(command)
endforeach
config.set('ASSAY_COMMANDS(X)', command_list)
