programs = ['gates', 'narrow', 'shapes', 'diagnosis', 'isolation', 'baselines', 'cases', 'devices', 'pool', 'files', 'gaps',
  'sanitizer', 'interpreter']
shared = files('faulty.c')
