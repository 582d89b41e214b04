/* The named tensors of GGUF and safetensors files, and the way from names to roles. */
#pragma once

#include "model/load/loader.h"

enum { TABLE_MAX_TENSORS = 1 << 17, TABLE_MAX_NAME = 255, TABLE_MAX_RANK = 4, TABLE_MAX_FILES = 1024 };

typedef struct {
    ref_type type;
    uint64_t extents[TABLE_MAX_RANK]; /* the length of a row first; 1 beyond the rank */
    const uint8_t *data;
    uint64_t bytes;
    bool used;
} table_tensor;

/* From names to table_tensor. */
GHashTable *table_new(void);

/* Adds a tensor, given its type and extents, which lies at `offset` of the `size` bytes at `area`. */
table_tensor *table_add(GHashTable *table, const char *name, table_tensor tensor, const uint8_t *area, uint64_t size,
                        uint64_t offset, GError **error);

/* A name that a role may have. In the pattern '#' is the layer and '@' the expert. An expert's role without '@' is a
 * stack of all experts, each `parts` matrices high, of which it is number `part`. */
typedef struct {
    tensor_role role;
    const char *pattern;
    enum { FOR_ANY, FOR_DENSE, FOR_EXPERTS } models;
    size_t part, parts;
} table_name;

/* Binds each role to the first of its names that is there; `names` ends with a NULL pattern. Fails if a tensor is then
 * left unused: the model would run without it, and be silently wrong. */
bool table_bind(GHashTable *table, const table_name *names, model_file *model, GError **error);
