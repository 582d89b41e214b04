sources += files('agenda.c', 'ceiling.c', 'profile.c', 'proof.c', 'result.c', 'rig.c', 'ring.c', 'runner.c', 'sampler.c',
  'search.c', 'stage.c', 'stats.c', 'sweep.c', 'tokens.c')
