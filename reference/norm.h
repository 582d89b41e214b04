/* Ops that divide by a row's length. `sums` is the accumulators' declared precision. */
#pragma once

#include "reference/bound.h"

/* 1 / sqrt(mean(x^2) + eps). */
ref_value ref_rms_gain(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x);

/* y = x / sqrt(mean(x^2) + eps) * weight, for one row. `y` may be `x`, and `weight` may be NULL. */
void ref_rms_norm(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x,
                  const ref_value *weight, ref_value *y);

/* a . b / (|a| |b|), or 0 if either is all zeros. */
ref_value ref_cosine(const ref_arith *arith, size_t n, ref_rounding sums, const ref_value *a, const ref_value *b);
