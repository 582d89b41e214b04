/* Opens a model and its tokenizer, whatever their format. */
#pragma once

#include "model/load/contents.h"
#include "model/text/tokenizer.h"

/* Opens a llama2.c checkpoint, a GGUF file, a Hugging Face folder or "synth:NAME". Every tensor's shape has been
 * checked against the configuration, and its bytes against the file's size. Errors are ERROR_INPUT. */
model_file *model_file_open(const char *path, GError **error);
void model_file_close(model_file *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_file, model_file_close)

/* Copies or makes `count` dense rows. Any thread may call it. */
void model_tensor_read(const model_tensor *tensor, uint64_t first, uint64_t count, uint8_t *rows);

/* The tokenizer at `path`, or with NULL the model's own (a llama2.c checkpoint: tokenizer.bin beside it or in the
 * working folder; a synthetic model, or one with no vocabulary: bytes). One that does not fit the model's vocabulary
 * is ERROR_INPUT. */
tokenizer *model_file_tokenizer(const model_file *model, const char *path, GError **error);

/* The tokenizer in any file or folder that has one, with or without weights. */
tokenizer *model_file_open_tokenizer(const char *path, GError **error);
