#pragma once

#include "reference/bound.h"

/* y = (x - mean) / sqrt(variance + eps) * weight + bias, for one row. `weight` and `bias` may be NULL, and `sums` is
 * the accumulators' declared precision. The bound covers two passes, Welford's updates and the merging of parts. Their
 * errors grow with mean / deviation, while that of mean(x^2) - mean^2 grows with its square, and is not covered. */
void ref_layer_norm(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x,
                    const ref_value *weight, const ref_value *bias, ref_value *y);
