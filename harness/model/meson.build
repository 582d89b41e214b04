sources += files('choose.c', 'forward.c', 'fuse.c', 'graph.c', 'on_device.c', 'on_oracle.c', 'plan.c', 'precheck.c',
  'products.c', 'replay.c', 'resident.c', 'schedule.c', 'score.c', 'session.c', 'shapes.c', 'verify.c', 'weight.c')
sources += files('generate.c', 'outcome.c', 'perplexity.c', 'setup.c')
