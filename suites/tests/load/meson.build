programs = ['blocks', 'checkpoint', 'damage', 'folder', 'gguf', 'sampler', 'synth', 'tokenizer']
shared = files('models.c', 'writers.c')
