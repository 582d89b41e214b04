/* Activations as int8: each block of 32 values has a scale d = max |x| / 127, and holds x / d, rounded to nearest. */
#pragma once

#include "reference/matmul.h"

enum { REF_Q8_BLOCK = 32 };

/* Gives `q` before its rounding, and a value of `d` for each block. `q` may be `x`. */
void ref_quantize_q8(const ref_arith *arith, size_t n, const ref_value *x, ref_value *q, ref_value *d);

/* The nearest integer. It is exact, unless the bound of x reaches across a half. */
ref_value ref_nearest(ref_value x);

/* How many floats a kernel may add up for a row of `w`. It sums integers, which is exact, over each run of 16 weights,
 * or over a whole block of Q4_0. A run's minimum times its sum of q is a term of its own. */
size_t ref_count_q8_terms(const ref_matrix *w);

/* y = W (d q), for weights in blocks that hold whole numbers. */
void ref_gemv_q8(const ref_arith *arith, const ref_matrix *w, const ref_value *q, const ref_value *d, ref_value *y);
