sources += files('arithmetic.c', 'child.c', 'codec.c', 'crash.c', 'error.c', 'expr.c', 'file.c', 'ini.c', 'library.c', 'memory.c', 'option.c',
  'regex.c', 'symbols.c', 'text.c')
