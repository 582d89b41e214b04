/* A short convolution over time, for each channel alone, which goes on from the inputs of earlier calls. */
#pragma once

#include "reference/bound.h"

typedef struct {
    size_t n_tokens, channels, taps;
    ref_rounding sums;
} ref_conv_shape;

/* `x` and `y` are [n_tokens][channels], and `weight` is [channels][taps], with the newest token's tap last. `past` is
 * the taps - 1 rows before x, oldest first. `bias` may be NULL. */
void ref_causal_conv(const ref_arith *arith, const ref_conv_shape *shape, const ref_value *x, const ref_value *past,
                     const ref_value *weight, const ref_value *bias, ref_value *y);

/* The `past` of the next call. */
void ref_conv_next_past(const ref_conv_shape *shape, const ref_value *x, const ref_value *past, ref_value *next);
