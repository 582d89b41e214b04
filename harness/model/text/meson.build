sources += files('encode.c', 'merge.c', 'sampler.c', 'splitter.c', 'tokenizer.c', 'vocabulary.c')
dependencies += [dependency('libpcre2-8'), dependency('libutf8proc')]
