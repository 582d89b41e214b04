programs = ['blocks', 'checkpoint', 'damage', 'folder', 'foreign', 'gguf', 'logits', 'sampler', 'synth', 'tokenizer']
shared = files('models.c', 'writers.c')
programs += ['tokenizer_fields', 'tokenizer_limits']
