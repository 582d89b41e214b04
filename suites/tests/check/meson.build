programs = ['gates', 'diagnosis', 'isolation', 'baselines', 'cases', 'devices', 'pool']
shared = files('faulty.c')
