sources += files('checkpoint.c', 'folder.c', 'gguf.c', 'gguf_file.c', 'gguf_vocabulary.c', 'json_file.c',
  'loader.c', 'model_file.c', 'safetensors.c', 'synth.c', 'tensor_table.c', 'tokenizer_json.c')
