programs = ['manifest', 'agree', 'launch', 'loops', 'newcomer']
shared = files('fixture.c')
