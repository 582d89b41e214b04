/* The front of every fused decode op: a product of weights with one row that is normed and quantised to int8. */
#pragma once

#include "reference/quantize.h"

typedef struct {
    size_t n;
    const ref_value *x;
    const ref_value *norm; /* the weights of an RMS norm, or NULL for none */
    double eps;
} ref_decode_input;

/* y = W q8(rms_norm(x)). A factor common to a block changes its d and none of its q. So it is x * norm that is
 * quantised, and the error of the norm's gain moves no value across a rounding boundary. */
void ref_decode_product(const ref_arith *arith, const ref_matrix *w, const ref_decode_input *input, ref_value *y);
