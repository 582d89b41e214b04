sources += files('checkpoint.c', 'folder.c', 'gguf.c', 'gguf_file.c', 'gguf_vocabulary.c', 'json_file.c',
  'model_file.c', 'roles.c', 'safetensors.c', 'synth.c', 'tensor_table.c', 'tokenizer_json.c')
