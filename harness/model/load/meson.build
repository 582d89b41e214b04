sources += files('checkpoint.c', 'folder.c', 'gguf.c', 'gguf_file.c', 'json_file.c',
  'loader.c', 'model_file.c', 'random_rows.c', 'safetensors.c', 'synth.c', 'tensor_table.c')

# Tokenizers.
sources += files('folder_vocabulary.c', 'gguf_vocabulary.c', 'tokenizer_json.c')
