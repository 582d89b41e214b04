#pragma once

#include "reference/bound.h"

typedef struct {
    size_t n_tokens, n_heads, head_dim, n_rot, pos;
    double base;
    bool half_split;
    const ref_value *positions; /* of each token; NULL means that they count from `pos` */
    ref_rounding angle;         /* declared for an angle that the kernel works out */
    ref_rounding table;         /* the type of the table, if that is narrower than f32 */
} ref_rope_shape;

static inline double ref_rope_position(const ref_rope_shape *s, size_t token)
{
    return s->positions ? s->positions[token].value : (double)(s->pos + token);
}

/* Turns each pair by its true angle. Of `table` only the bounds are used: NULL means that the kernel finds its own
 * sines and cosines, of an angle that it has reduced. `factors` may be NULL. */
void ref_rope(const ref_arith *arith, const ref_rope_shape *s, const ref_value *x, const ref_value *table,
              const ref_value *factors, ref_value *y);
