programs = ['buffers', 'lists', 'programs']
shared = files('rig.c')
