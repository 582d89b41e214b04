#pragma once

#include "reference/bound.h"

typedef struct {
    double scale;             /* multiplies the logits */
    ref_rounding weight, sum; /* declared for the exponentials, and for sums over them */
} ref_softmax_form;

/* The softmax of scale * x over the logits whose mask is 0; all zeros if there is none. `mask` may be NULL, and `y`
 * may be `x`. The bound covers two passes, an online softmax and any merging of parts, given that exp(0) is 1. */
void ref_softmax(const ref_arith *arith, const ref_softmax_form *form, size_t n, const ref_value *x,
                 const ref_value *mask, ref_value *y);
