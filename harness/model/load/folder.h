/* The files of a Hugging Face folder. */
#pragma once

#include "model/load/json_file.h"
#include "model/load/tensor_table.h"

bool folder_has(const char *folder, const char *name);

/* Its errors start with `name`. */
json_t *folder_read_json(const char *folder, const char *name, GError **error);

/* Adds the tensors of model.safetensors, or of the shards that model.safetensors.index.json lists. */
bool safetensors_add_folder(model_file *model, const char *folder, GHashTable *table, GError **error);
