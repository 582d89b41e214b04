programs = ['manifest', 'agree', 'launch', 'loops', 'newcomer', 'portable']
shared = files('fixture.c')
