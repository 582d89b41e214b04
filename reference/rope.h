#pragma once

#include "reference/bound.h"

typedef struct {
    size_t n_tokens, n_heads, head_dim, n_rot, pos;
    double base;
    bool half_split;
    ref_rounding angle; /* declared for an angle that the kernel works out */
} ref_rope_shape;

/* Turns each pair by its true angle. Of `table` only the bounds are used: NULL means that the kernel finds its own
 * sines and cosines, of an angle that it has reduced. `factors` may be NULL. */
void ref_rope(const ref_arith *arith, const ref_rope_shape *s, const ref_value *x, const ref_value *table,
              const ref_value *factors, ref_value *y);
