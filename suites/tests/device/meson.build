programs = ['buffers', 'lists', 'params', 'programs']
shared = files('rig.c')
