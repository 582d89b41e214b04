programs = ['gates', 'narrow', 'types', 'shapes', 'diagnosis', 'isolation', 'baselines', 'cases', 'devices', 'pool', 'files', 'gaps',
  'sanitizer', 'interpreter', 'edges', 'sizes', 'own_op', 'prepared']
shared = files('faulty.c')
