programs = ['forward', 'plan', 'run', 'kernels', 'perplexity', 'fused', 'prefill']
shared = files('toy.c')
