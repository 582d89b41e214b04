sources += files('checkpoint.c', 'contents.c', 'folder.c', 'folder_quantized.c', 'gguf.c', 'gguf_file.c', 'json_file.c',
  'loader.c', 'model_file.c', 'random_rows.c', 'safetensors.c', 'settings.c', 'source.c', 'synth.c', 'tensor_table.c', 'tensor_view.c')

# Tokenizers.
sources += files('folder_vocabulary.c', 'gguf_vocabulary.c', 'json_fields.c', 'tokenizer_json.c',
  'tokenizer_merges.c', 'tokenizer_steps.c', 'tokenizer_tokens.c')
