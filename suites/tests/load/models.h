/* Opening and comparing models in tests. */
#pragma once

#include "model/load/model_file.h"
#include "support.h"

model_file *must_open(const char *path);
tokenizer *must_open_tokenizer(const char *path);

/* The path must give one line of ERROR_INPUT that holds `cause`. */
void assert_refused(const char *path, const char *cause);
void assert_tokenizer_refused(const char *path, const char *cause);

/* The tensor of every role that Llama has, absent ones too, in a fixed order. */
GPtrArray *tensors_of(const model_file *model);

GBytes *tensor_bytes(const model_tensor *tensor);
double *tensor_values(const model_tensor *tensor);

/* The same shapes, types and bits. */
void assert_same_weights(const model_file *a, const model_file *b);

/* The ids as "1 2 3", and the text of such ids. Both last until the next call. */
const char *encoded(const tokenizer *t, const char *text, bool bos);
const char *decoded(const tokenizer *t, const char *ids);
