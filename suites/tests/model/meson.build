programs = ['forward', 'plan', 'run', 'kernels', 'perplexity']
shared = files('toy.c')
