/* Opens a model and its tokenizer, whatever their format. */
#pragma once

#include "model/load/contents.h"
#include "model/text/tokenizer.h"

/* Opens a llama2.c checkpoint, a GGUF file, a Hugging Face folder or "synth:NAME". Every tensor's shape has been
 * checked against the configuration, and its bytes against the file's size. Errors are ERROR_INPUT. */
model_file *model_file_open(const char *path, GError **error);

/* The same for a model that will be planned and never run. If its architecture is unknown, its pass is a product by
 * each of its matrices, and its `note` says so. */
model_file *model_file_open_for_shapes(const char *path, GError **error);

void model_file_close(model_file *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_file, model_file_close)

/* The tokenizer at `path`, or with NULL the model's own (a llama2.c checkpoint: tokenizer.bin beside it or in the
 * working folder; a synthetic model, or one with no vocabulary: bytes). One that does not fit the model's vocabulary
 * is ERROR_INPUT. */
tokenizer *model_file_tokenizer(const model_file *model, const char *path, GError **error);

/* The tokenizer in any file or folder that has one, with or without weights. */
tokenizer *model_file_open_tokenizer(const char *path, GError **error);
