sources += files('attention.c', 'experts.c', 'feed_forward.c', 'rope.c', 'steps.c', 'trunk.c')
