programs = ['fast', 'numbers', 'oracle', 'paper']
shared = files('formulas.c', 'machine.c', 'pieces.c', 'products.c')
