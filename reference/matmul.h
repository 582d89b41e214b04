/* Products of a weight matrix, in any format, with vectors. */
#pragma once

#include "reference/bound.h"
#include "reference/format.h"

/* Weights stay packed, since they are most of a model. */
typedef struct {
    ref_type type;
    const uint8_t *data;
    size_t rows, cols;
    ref_rounding rounding;       /* declared for the decoded weights */
    const ref_value *row_scales; /* NULL, or a factor for each row's weights */
} ref_matrix;

/* y[t][r] = sum over c of w[r][c] * x[t][c], for t < n_tokens. `sums` is the accumulators' declared precision. */
void ref_matmul(const ref_arith *arith, const ref_matrix *w, size_t n_tokens, const ref_value *x, ref_rounding sums,
                ref_value *y);
