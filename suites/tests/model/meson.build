programs = ['forward', 'plan', 'run', 'kernels', 'perplexity', 'fused']
shared = files('toy.c')
