programs = ['compare', 'page']
shared = files('documents.c')
