sources += files('bench.c', 'benchmark.c', 'ceiling.c', 'cold_operands.c', 'job_list.c', 'measure.c', 'model_tests.c',
  'periodic_case.c', 'profile.c', 'sampler.c', 'search.c', 'stats.c', 'sweep.c', 'tokens.c', 'tune.c')
