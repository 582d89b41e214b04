programs = ['manifest', 'agree', 'launch', 'loops', 'newcomer', 'portable', 'prepare', 'sources']
shared = files('fixture.c')
