/* The formats of files. Each fills a model_source with settings and tensors, for the architecture to read. */
#pragma once

#include "model/load/contents.h"
#include "model/text/tokenizer.h"

/* `path` is a file that starts with the format's magic, or its folder. The caller puts the path before each error. */
typedef struct model_format {
    bool (*open)(model_file *model, const char *path, GError **error); /* NULL: it holds only a vocabulary */
    /* NULL, with no error, if there is no vocabulary. */
    tokenizer *(*open_tokenizer)(const char *path, GError **error);
} model_format;

extern const model_format checkpoint_format, gguf_format, folder_format, synth_format;

tokenizer *folder_open_tokenizer(const char *path, GError **error);
tokenizer *tokenizer_bin_read(const char *path, GError **error);
tokenizer *tokenizer_json_read(const char *path, GError **error);

/* Whether a file starts as a llama2.c checkpoint does. It may still be cut short. */
bool checkpoint_recognise(GBytes *file);

/* A name from a file, cut short and made printable. Returned by value, to stand in a list of arguments. */
typedef struct {
    char text[256];
} loader_quote;

loader_quote loader_printable(const char *text, size_t length);
