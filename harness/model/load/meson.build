sources += files('checkpoint.c', 'model_file.c', 'roles.c', 'synth.c')
