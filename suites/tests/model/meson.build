programs = ['forward', 'plan', 'run', 'kernels', 'failures', 'starters', 'perplexity', 'fused', 'prefill']
shared = files('../load/models.c', '../load/writers.c', 'toy.c')
