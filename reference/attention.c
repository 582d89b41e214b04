#include "reference/attention.h"

#include <glib.h>

/* The scale may be worked out on the device, as 1 / sqrt(head_dim). */
ref_value ref_attention_score(const ref_arith *arith, ref_value dot)
{
    dot.bound += ref_reach(dot) * (arith->sqrt_ulp + arith->divide_ulp + 1) * REF_ULP;
    return dot;
}

void ref_attention_weigh(const ref_arith *arith, const ref_attention_shape *s, size_t token, size_t head,
                         const ref_value *mask, ref_value *scores)
{
    ref_softmax_bias bias = {
        .of_mask = ref_alibi_slope(arith, s->max_bias, head, s->n_heads),
        .of_distance = s->slopes ? s->slopes[head] : ref_exact(0),
        .position = (double)(s->n_kv + token) - (double)s->n_tokens,
        .rounding = s->score,
    };
    ref_biased_softmax(arith, &s->softmax, &bias, ref_keys_seen(s, token), scores, mask ? mask + token * s->n_kv : NULL,
                       scores);
}

void ref_attention_token(const ref_arith *arith, const ref_attention_shape *s, size_t token, const ref_value *q,
                         const ref_value *k, const ref_value *v, const ref_value *mask, ref_value *out)
{
    size_t kv_width = s->n_kv_heads * s->head_dim, group = s->n_heads / s->n_kv_heads, seen = ref_keys_seen(s, token);
    g_autofree ref_value *weights = g_new(ref_value, seen);
    g_autofree ref_sum *sums = g_new(ref_sum, s->head_dim);
    for (size_t h = 0; h < s->n_heads; h++) {
        size_t at = (token * s->n_heads + h) * s->head_dim, head = h / group * s->head_dim;
        for (size_t j = 0; j < seen; j++)
            weights[j] =
                ref_attention_score(arith, ref_dot(arith, s->head_dim, s->score, q + at, k + j * kv_width + head));
        ref_attention_weigh(arith, s, token, h, mask, weights);

        for (size_t d = 0; d < s->head_dim; d++)
            sums[d] = (ref_sum){.rounding = s->softmax.sum};
        for (size_t j = 0; j < seen; j++)
            for (size_t d = 0; d < s->head_dim; d++)
                ref_add_product(&sums[d], weights[j], v[j * kv_width + head + d]);
        for (size_t d = 0; d < s->head_dim; d++)
            out[at + d] = ref_total(arith, sums[d]);
    }
}

void ref_attention(const ref_arith *arith, const ref_attention_shape *s, const ref_value *q, const ref_value *k,
                   const ref_value *v, const ref_value *mask, ref_value *out)
{
    for (size_t token = 0; token < s->n_tokens; token++)
        ref_attention_token(arith, s, token, q, k, v, mask, out);
}
