#pragma once

#include "reference/bound.h"

/* YaRN. Pairs up to ramp_low keep their frequency, those from ramp_high on have it divided by `stretch`, and those
 * between get a mix. Cosines and sines are multiplied by `magnitude`. All zeros means none of this. */
typedef struct {
    double stretch, ramp_low, ramp_high, magnitude;
} ref_yarn;

/* What a pair's frequency is multiplied by. */
double ref_yarn_factor(const ref_yarn *yarn, size_t pair);

static inline double ref_yarn_magnitude(const ref_yarn *yarn)
{
    return yarn->stretch == 0 ? 1 : yarn->magnitude;
}

typedef struct {
    size_t n_tokens, n_heads, head_dim, n_rot, pos;
    double base;
    bool half_split;
    const ref_value *positions; /* of each token; NULL means that they count from `pos` */
    ref_rounding angle;         /* declared for an angle that the kernel works out */
    ref_rounding table;         /* the type of the table, if that is narrower than f32 */
    ref_yarn yarn;
} ref_rope_shape;

static inline double ref_rope_position(const ref_rope_shape *s, size_t token)
{
    return s->positions ? s->positions[token].value : (double)(s->pos + token);
}

/* Turns each pair by its true angle. Of `table` only the bounds are used: NULL means that the kernel finds its own
 * sines and cosines, of an angle that it has reduced. `factors` may be NULL. */
void ref_rope(const ref_arith *arith, const ref_rope_shape *s, const ref_value *x, const ref_value *table,
              const ref_value *factors, ref_value *y);
