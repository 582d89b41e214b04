sources += files('decode.c', 'fuse.c', 'heads.c', 'patterns.c', 'residual.c', 'rewrite.c')
