#pragma once

#include "reference/bound.h"

typedef struct {
    double scale;             /* multiplies the logits */
    ref_rounding weight, sum; /* declared for the exponentials, and for sums over them */
} ref_softmax_form;

/* The softmax of scale * x over the logits that the mask does not hide; all zeros if there is none. `mask` may be NULL,
 * and `y` may be `x`. The bound covers two passes, an online softmax and any merging of parts, given that exp(0) is 1.
 */
void ref_softmax(const ref_arith *arith, const ref_softmax_form *form, size_t n, const ref_value *x,
                 const ref_value *mask, ref_value *y);

/* What is added to a row's scaled logits: of_mask * mask[i] - of_distance * |position - i|. */
typedef struct {
    ref_value of_mask, of_distance;
    double position;
    size_t first;          /* the place of x[0] and mask[0] in the row, if that starts with logits that are left out */
    ref_rounding rounding; /* declared for the scores, in which these sums may be made too */
    const ref_value *sink; /* optional: one more logit, which is not scaled, and whose weight is not given */
} ref_softmax_bias;

/* ref_softmax(), but that a mask may also hold finite values. A row to which only zeros are added gets its bits. */
void ref_biased_softmax(const ref_arith *arith, const ref_softmax_form *form, const ref_softmax_bias *bias, size_t n,
                        const ref_value *x, const ref_value *mask, ref_value *y);

/* ALiBi's slope for a head, or 1 if max_bias is 0. With n the largest power of two up to n_heads, the first n slopes
 * fall geometrically to 2^-max_bias, and the others lie between those. */
ref_value ref_alibi_slope(const ref_arith *arith, double max_bias, size_t head, size_t n_heads);
