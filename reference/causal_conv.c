#include "reference/causal_conv.h"

#include "reference/elementwise.h"

/* A row of the past followed by x. */
static const ref_value *input_row(const ref_conv_shape *s, const ref_value *x, const ref_value *past, size_t row)
{
    size_t kept = s->taps - 1;
    return row < kept ? past + row * s->channels : x + (row - kept) * s->channels;
}

void ref_causal_conv(const ref_arith *arith, const ref_conv_shape *s, const ref_value *x, const ref_value *past,
                     const ref_value *weight, const ref_value *bias, ref_value *y)
{
    for (size_t t = 0; t < s->n_tokens; t++)
        for (size_t c = 0; c < s->channels; c++) {
            ref_sum sum = {.rounding = s->sums};
            if (bias)
                ref_add(&sum, bias[c]);
            for (size_t tap = 0; tap < s->taps; tap++)
                ref_add_product(&sum, weight[c * s->taps + tap], input_row(s, x, past, t + tap)[c]);
            y[t * s->channels + c] = ref_total(arith, sum);
        }
}

void ref_conv_next_past(const ref_conv_shape *s, const ref_value *x, const ref_value *past, ref_value *next)
{
    for (size_t row = 0; row < s->taps - 1; row++)
        for (size_t c = 0; c < s->channels; c++)
            next[row * s->channels + c] = ref_moved(input_row(s, x, past, s->n_tokens + row)[c]);
}
