sources += files('choose.c', 'executor.c', 'forward.c', 'fuse.c', 'generate.c', 'graph.c', 'outcome.c', 'perplexity.c',
  'plan.c', 'precheck.c', 'products.c', 'recording.c', 'resident.c', 'schedule.c', 'session.c', 'setup.c', 'shapes.c',
  'verify.c', 'weight.c')
sources += files('finite.c', 'news.c', 'place.c')
