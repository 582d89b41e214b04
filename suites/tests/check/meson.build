programs = ['gates', 'diagnosis', 'isolation', 'baselines', 'cases', 'devices']
shared = files('faulty.c')
