/* RoPE's table, for cases and for models. */
#pragma once

#include "op/op.h"
#include "reference/rope.h"

/* [n_tokens][n_rot / 2][cos, sin], worked out in double with no libm, so that it has the same bits everywhere.
 * `factors` may be NULL. */
void op_rope_table(const ref_rope_shape *shape, const float *factors, float *table);

/* Draws a case's factors, if it has that operand, and fills its table. */
void op_fill_angles(op_data *data, const ref_rope_shape *shape, int table, int factors, rng *r);
