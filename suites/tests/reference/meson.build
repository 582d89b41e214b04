programs = ['fast', 'numbers', 'oracle', 'paper']
shared = files('activations.c', 'formulas.c', 'fused.c', 'machine.c', 'pieces.c', 'products.c', 'recurrent.c')
