sources += files('decode.c', 'encode.c', 'merge.c', 'sampler.c', 'splitter.c', 'vocabulary.c')
dependencies += [dependency('libpcre2-8'), dependency('libutf8proc')]
