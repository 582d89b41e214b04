programs = ['gates', 'narrow', 'shapes', 'diagnosis', 'isolation', 'baselines', 'cases', 'devices', 'pool', 'files', 'gaps',
  'sanitizer', 'interpreter', 'own_op', 'prepared']
shared = files('faulty.c')
