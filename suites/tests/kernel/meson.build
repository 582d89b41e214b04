programs = ['manifest', 'agree', 'launch', 'loops']
shared = files('fixture.c')
