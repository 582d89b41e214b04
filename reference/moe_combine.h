#pragma once

#include "reference/bound.h"

typedef struct {
    size_t hidden, n_used, n_tokens;
    ref_rounding sums;
} ref_combine_shape;

/* out[t] = prior[t] + sum over s of weight[t][s] * z[t][s]. `prior` may be NULL. */
void ref_moe_combine(const ref_arith *arith, const ref_combine_shape *s, const ref_value *z, const ref_value *weight,
                     const ref_value *prior, ref_value *out);
