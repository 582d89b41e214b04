sources += files('choose.c', 'evaluate.c', 'executor.c', 'finite.c', 'forward.c', 'generate.c', 'graph.c',
  'news.c', 'outcome.c', 'perplexity.c', 'place.c', 'plan.c', 'precheck.c', 'products.c', 'recording.c', 'relay.c',
  'resident.c', 'retrace.c', 'schedule.c', 'session.c', 'setup.c', 'shapes.c', 'supervisor.c', 'verify.c', 'weight.c')
