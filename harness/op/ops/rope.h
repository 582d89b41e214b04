/* RoPE's table, for cases and for models. */
#pragma once

#include "op/op.h"
#include "reference/rope.h"

/* [n_tokens][n_rot / 2][cos, sin], worked out in double by series, as libm's last bits differ between machines.
 * It has `factors`, which may be NULL, and shape->yarn applied. */
void op_rope_table(const ref_rope_shape *shape, const float *factors, float *table);
