#pragma once

#include "reference/matmul.h"

typedef struct {
    size_t m, n_used, n_tokens, first;
    bool x_each;
    ref_rounding sums;
    const ref_value *d; /* NULL, or the scales of an x of whole numbers, as for ref_gemv_q8() */
} ref_moe_gemv_shape;

/* y[t][s] = W[ids[t][s] - first] x[t], or x[t][s] with `x_each`; each expert is m rows of `w`. An id outside `w` keeps
 * its row of `prior`; where that is NULL, such an id is a fault of the case, and gives NaN. */
void ref_moe_gemv(const ref_arith *arith, const ref_moe_gemv_shape *s, const ref_matrix *w, const ref_value *ids,
                  const ref_value *x, const ref_value *prior, ref_value *y);
