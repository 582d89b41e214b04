/* The tensors of a Hugging Face folder. */
#pragma once

#include "model/load/tensor_table.h"

/* Adds the tensors of model.safetensors, or of the shards that model.safetensors.index.json lists. */
bool safetensors_add_folder(model_file *model, const char *folder, GHashTable *table, GError **error);
