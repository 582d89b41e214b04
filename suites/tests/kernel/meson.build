programs = ['manifest', 'agree', 'launch', 'loops', 'newcomer', 'portable', 'sources']
shared = files('fixture.c')
