/* Weights as a kernel meets them: rows of the file's tensors, stacked, converted and padded as they are read. */
#pragma once

#include "model/load/model_file.h"

typedef struct {
    const model_tensor *tensor;
    uint64_t first, rows;
} weight_part;

typedef struct {
    ref_type type;
    uint64_t cols; /* past the parts' own, zeros */
    bool scales;   /* not the rows, but the f16 scale that each has as REF_I8: `type` and `cols` say one f16 */
    size_t n_parts;
    const weight_part *parts;
} model_weight;

uint64_t weight_rows(const model_weight *w);

/* The rows, if they lie in the file's mapping just as they are wanted. Else NULL. */
const uint8_t *weight_mapped(const model_weight *w);

/* Makes `count` dense rows. */
void weight_read(const model_weight *w, uint64_t first, uint64_t count, uint8_t *rows);

/* For hash tables. Tied tensors are equal. */
guint weight_hash(const void *weight);
gboolean weight_equal(const void *first, const void *second);
