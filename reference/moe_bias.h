#pragma once

#include "reference/bound.h"

typedef struct {
    size_t slots, n_experts, cols;
} ref_moe_bias_shape;

/* y[slot] = x[slot] + bias[ids[slot]]. Where an id names no expert, any row is right. */
void ref_moe_bias(const ref_arith *arith, const ref_moe_bias_shape *s, const ref_value *x, const ref_value *bias,
                  const ref_value *ids, ref_value *y);
