programs = ['manifest', 'agree', 'args', 'members', 'launch', 'loops', 'newcomer', 'portable', 'draft', 'engines', 'prepare', 'sources']
shared = files('fixture.c')
