programs = ['manifest', 'agree', 'args', 'members', 'launch', 'loops', 'newcomer', 'portable', 'prepare', 'sources']
shared = files('fixture.c')
