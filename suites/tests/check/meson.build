programs = ['gates', 'narrow', 'diagnosis', 'isolation', 'baselines', 'cases', 'devices', 'pool', 'files', 'gaps']
shared = files('faulty.c')
