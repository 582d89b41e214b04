sources += files('job_list.c', 'ceiling.c', 'profile.c', 'periodic_case.c', 'result.c', 'rig.c', 'ring.c', 'runner.c', 'sampler.c',
  'search.c', 'cold_operands.c', 'stats.c', 'sweep.c', 'tokens.c')
