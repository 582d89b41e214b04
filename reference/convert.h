/* Values that change only their type. */
#pragma once

#include "reference/bound.h"

/* y = x, before it is stored in its own type. */
void ref_convert(size_t n, const ref_value *x, ref_value *y);

/* Rows pos to pos + n_tokens - 1 of the cache become x, and those before them stay as in `prior`. */
void ref_cache_store(size_t n_tokens, size_t width, size_t pos, const ref_value *x, const ref_value *prior,
                     ref_value *cache);

typedef struct {
    size_t rows, cols, y_rows;
    size_t index_words; /* from one index to the next */
} ref_set_rows_shape;

/* y is `prior`, but that row indices[i] becomes row i of x. The indices are distinct, and below y_rows. */
void ref_set_rows(const ref_set_rows_shape *s, const ref_value *x, const ref_value *indices, const ref_value *prior,
                  ref_value *y);
