sources += files('added.c', 'encode.c', 'frame.c', 'index.c', 'merge.c', 'normalize.c', 'patterns.c', 'sampler.c',
  'splitter.c', 'tokenizer.c', 'vocabulary.c', 'words.c')
dependencies += [dependency('libpcre2-8'), dependency('libutf8proc')]
