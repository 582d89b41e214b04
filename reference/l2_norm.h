#pragma once

#include "reference/bound.h"

/* y = x / sqrt(sum(x^2) + eps), for one row. Also as an RMS norm with eps / n, over sqrt(n). `sums` is the
 * accumulator's declared precision. */
void ref_l2_norm(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x, ref_value *y);
