programs = ['manifest', 'agree', 'args', 'members', 'launch', 'loops', 'newcomer', 'portable', 'draft', 'prepare', 'sources']
shared = files('fixture.c')
