/* ref_matmul() and ref_gemv_q8() on SIMD lanes and threads. Every value and bound has the same bits. */
#pragma once

#include "reference/quantize.h"

void ref_fast_matmul(const ref_arith *arith, const ref_matrix *w, size_t n_tokens, const ref_value *x,
                     ref_rounding sums, ref_value *y);

void ref_fast_gemv_q8(const ref_arith *arith, const ref_matrix *w, const ref_value *q, const ref_value *d,
                      ref_value *y);
