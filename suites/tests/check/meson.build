programs = ['gates', 'narrow', 'diagnosis', 'isolation', 'baselines', 'cases', 'devices', 'pool', 'files', 'gaps',
  'sanitizer', 'interpreter']
shared = files('faulty.c')
