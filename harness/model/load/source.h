/* What a family reads its model from. A format fills it with settings and named tensors, and the family asks for each
 * under two names: that of a Hugging Face folder, and that of GGUF, which checkpoints and synthetic models share.
 *
 * The first error is kept, and later calls then give absent tensors, so a family reads on without checking. */
#pragma once

#include <jansson.h>

#include "model/load/tensor_table.h"

typedef struct {
    /* Within a layer, what follows the layer's prefix. '|' parts alternatives, and '@' is an expert's number. */
    const char *folder, *gguf;
    uint64_t rows, cols;
    bool optional;
    /* For a synthetic model. */
    bool unquantized; /* it is f32 even if it has many rows */
    float typical;    /* the value that a vector's lie around */
} tensor_spec;

typedef struct model_source {
    model_file *model;
    bool is_folder;
    bool only_matrices; /* its architecture is unknown, so what cannot be read is left out */

    json_t *settings;  /* config.json, or a GGUF's keys without their scope */
    const char *scope; /* the architecture, as a GGUF's keys start */
    json_t *asked;     /* the settings that have been read */

    GHashTable *table;
    /* In place of a table: makes matrix number `index` of a stack of `count`, or leaves an optional one absent. */
    model_tensor (*invent)(struct model_source *s, const tensor_spec *spec, size_t index, size_t count);
    void *inventor;

    const char *const *renames; /* pairs: a part of a tensor's usual name, and what this family calls it */
    bool norms_from_zero;       /* a folder holds each norm's weight less 1 */
    int layer;                  /* -1 outside the layers */
    GError *error;
} model_source;

/* With an empty table and no settings. */
model_source source_for(model_file *model);
void source_clear(model_source *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(model_source, source_clear)

void source_fail(model_source *s, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The file's tensor, whatever its shape, or NULL. A synthetic model has none. */
const table_tensor *source_peek(const model_source *s, const char *folder, const char *gguf);

model_tensor source_tensor(model_source *s, tensor_spec spec);
model_tensor source_matrix(model_source *s, const char *folder, const char *gguf, uint64_t rows, uint64_t cols);
model_tensor source_norm(model_source *s, const char *folder, const char *gguf, uint64_t cols);
model_tensor source_bias(model_source *s, const char *folder, const char *gguf, uint64_t cols); /* optional */

/* `count` matrices, from a tensor each if the name has '@', and else from one. Never NULL. */
model_tensor *source_stack(model_source *s, tensor_spec spec, size_t count);

typedef struct {
    const char *gguf;
    uint64_t rows;
} source_part;

/* A GGUF file may hold several matrices of `cols` columns as one, each below the last. If it has the tensor `merged`,
 * its parts can from now on be asked for by their own names. `parts` ends with a NULL name. */
void source_split(model_source *s, const char *merged, uint64_t cols, const source_part *parts);

/* Says that the tensors whose whole names start so take no part in making text, as those of a vision tower do not. */
void source_leave_out(model_source *s, const char *prefix);

/* The same for layers past the last, which predict further tokens. */
void source_leave_out_layers(model_source *s, size_t count);

/* Fails if a tensor has not been asked for: the model would run without it, and be silently wrong. */
void source_check_all_used(model_source *s, const char *architecture);
