# The table of architectures. A family is FAMILY.c here, which defines architecture_NAME for each of its own.
model_families = {
  'llama': ['llama', 'mistral', 'mixtral', 'qwen2'],
  'qwen3': ['qwen3', 'qwen3_moe'],
  'gemma': ['gemma2', 'gemma3'],
  'gpt_oss': ['gpt_oss'],
  'lfm2': ['lfm2'],
  'deepseek': ['deepseek_v3'],
  'qwen3_5': ['qwen3_5', 'qwen3_5_moe'],
}

sources += files('architecture.c', 'unknown.c')

architecture_list = ''
foreach family, architectures : model_families
  sources += files(family + '.c')
  foreach architecture : architectures
    architecture_list += ' X(@0@)'.format(architecture)
  endforeach
endforeach
config.set('ASSAY_ARCHITECTURES(X)', architecture_list)
