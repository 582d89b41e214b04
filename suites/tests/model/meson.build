programs = ['forward', 'plan', 'run', 'kernels', 'failures', 'starters', 'perplexity', 'fused', 'prefill', 'families',
  'family_faults', 'rewrite', 'split', 'experts', 'grouped', 'overlap']
shared = files('../load/models.c', '../load/writers.c', 'toy.c')
