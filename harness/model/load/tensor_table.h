/* The named tensors of a model's files. */
#pragma once

#include "base/error.h"
#include "model/load/contents.h"

enum { TABLE_MAX_TENSORS = 1 << 18, TABLE_MAX_NAME = 255, TABLE_MAX_RANK = 6, TABLE_MAX_FILES = 1024 };

/* The length of a row first, and 1 beyond the rank. */
typedef struct {
    uint64_t extents[TABLE_MAX_RANK];
} table_shape;

typedef struct {
    model_tensor all; /* the rows of all its matrices, one matrix below another */
    table_shape shape;
    /* The name of a type that no op takes, or NULL. Only a model that needs the tensor is refused for it. */
    const char *foreign_type;
    bool used;
} table_tensor;

/* From names to table_tensor. */
GHashTable *table_new(void);

table_shape table_shape_of(uint64_t count, uint64_t rows, uint64_t cols);

/* Whether they are the same but for extents of 1. */
bool table_shapes_agree(table_shape a, table_shape b);

/* "8 x 32 x 64", for g_free(). */
char *table_shape_text(table_shape shape);

/* Adds a tensor whose shape, and type, data or maker, are set. */
table_tensor *table_add(GHashTable *table, const char *name, table_tensor tensor, GError **error);

/* The same for one that lies at `offset` of the `size` bytes at `area`. */
table_tensor *table_add_at(GHashTable *table, const char *name, table_tensor tensor, const uint8_t *area, uint64_t size,
                           uint64_t offset, GError **error);

/* The names in order. The array is the caller's, and the names stay the table's. */
GPtrArray *table_names(GHashTable *table);
