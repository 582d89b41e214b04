#pragma once

#include "reference/search.h"

typedef struct {
    size_t cols, k;
    bool any_order; /* otherwise the largest comes first */
    ref_ties ties;
} ref_top_k_shape;

/* The places of a row's k largest values, and those values unless `y` is NULL. `got` is as in search.h. With a NaN in
 * the row, any distinct places are right. */
void ref_top_k(const ref_top_k_shape *s, const ref_value *x, const ref_value *got, ref_value *index, ref_value *y);
