/* Weights as a kernel meets them: rows of the file's tensors, stacked, converted and padded as they are read. */
#pragma once

#include "model/load/contents.h"

typedef struct {
    const model_tensor *tensor;
    uint64_t first, rows; /* of the tensor */
    size_t n_stacked;     /* more than 1: `tensor` starts an array, and the same rows of the next ones lie below */
    ref_type type;
    uint64_t cols; /* past the tensor's own, zeros */
    bool scales;   /* not the rows, but the f16 scale that each has as REF_I8: `type` and `cols` say one f16 */
} model_weight;

/* A whole tensor, in a type. */
static inline model_weight weight_of(const model_tensor *tensor, ref_type type)
{
    return (model_weight){.tensor = tensor, .rows = tensor->rows, .n_stacked = 1, .type = type, .cols = tensor->cols};
}

static inline uint64_t weight_rows(const model_weight *w)
{
    return w->n_stacked * w->rows;
}

/* Whether its rows are the tensors' own, with no conversion or padding. */
bool weight_is_verbatim(const model_weight *w);

/* The rows, if they lie in the file's mapping just as they are wanted. Else NULL. */
const uint8_t *weight_mapped(const model_weight *w);

/* Makes `count` dense rows, on several threads if they are many. */
void weight_read(const model_weight *w, uint64_t first, uint64_t count, uint8_t *rows);

/* For hash tables. Tied tensors are equal. */
guint weight_hash(const void *weight);
gboolean weight_equal(const void *first, const void *second);
