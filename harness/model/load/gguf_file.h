/* The GGUF container, versions 2 and 3: typed keys, then named tensors. */
#pragma once

#include "model/load/loader.h"
#include "model/load/tensor_table.h"

typedef enum {
    GGUF_U8,
    GGUF_I8,
    GGUF_U16,
    GGUF_I16,
    GGUF_U32,
    GGUF_I32,
    GGUF_F32,
    GGUF_BOOL,
    GGUF_STRING,
    GGUF_ARRAY,
    GGUF_U64,
    GGUF_I64,
    GGUF_F64,
    GGUF_TYPE_COUNT,
} gguf_type;

/* An array, or a single value as an array of one. All of it lies within the file. */
typedef struct {
    gguf_type type;
    uint64_t count;
    const uint8_t *data;
} gguf_value;

typedef struct {
    GBytes *file;
    GHashTable *keys;
    uint64_t n_tensors, tensors_at;
    const char *scope; /* a key that starts with '.' is looked up after this */
    GError *problem;   /* the first key that was read and is missing or of the wrong type */
} gguf_file;

/* Reads the keys of a mapped file, which must outlive `g`, or of NULL, whose error is already set. Start from {0}. */
bool gguf_read(gguf_file *g, GBytes *file, GError **error);
void gguf_clear(gguf_file *g);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gguf_file, gguf_clear)

bool gguf_add_tensors(gguf_file *g, GHashTable *table, GError **error);

/* These give `fallback` for an absent key, and note a problem for gguf_keys_hold(). */
enum { GGUF_REQUIRED = -1 };
uint32_t gguf_count(gguf_file *g, const char *key, int64_t fallback);
double gguf_number(gguf_file *g, const char *key, double fallback);
loader_quote gguf_name(gguf_file *g, const char *key, const char *fallback);
gguf_value gguf_strings(gguf_file *g, const char *key); /* empty if absent */
gguf_value gguf_numbers(gguf_file *g, const char *key);

bool gguf_keys_hold(const gguf_file *g, GError **error);

/* Take the first element off an array that is not empty. */
const char *gguf_next_string(gguf_value *strings, uint32_t *length);
double gguf_next_number(gguf_value *numbers);

tokenizer *gguf_open_tokenizer(const char *path, GError **error);
