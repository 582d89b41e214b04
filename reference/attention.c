#include "reference/attention.h"

#include <glib.h>

/* The scale may be worked out on the device, as 1 / sqrt(head_dim). */
ref_value ref_attention_score(const ref_arith *arith, ref_value dot)
{
    dot.bound += ref_reach(dot) * (arith->sqrt_ulp + arith->divide_ulp + 1) * REF_ULP;
    return dot;
}

void ref_attention(const ref_arith *arith, const ref_attention_shape *s, const ref_value *q, const ref_value *k,
                   const ref_value *v, const ref_value *mask, ref_value *out)
{
    size_t kv_width = s->n_kv_heads * s->head_dim, group = s->n_heads / s->n_kv_heads;
    g_autofree ref_value *weights = g_new(ref_value, s->n_kv);
    g_autofree ref_sum *sums = g_new(ref_sum, s->head_dim);
    for (size_t t = 0; t < s->n_tokens; t++)
        for (size_t h = 0; h < s->n_heads; h++, q += s->head_dim, out += s->head_dim) {
            size_t seen = s->n_kv - s->n_tokens + t + 1, head = h / group * s->head_dim;
            for (size_t j = 0; j < seen; j++)
                weights[j] =
                    ref_attention_score(arith, ref_dot(arith, s->head_dim, s->score, q, k + j * kv_width + head));
            ref_softmax(arith, &s->softmax, seen, weights, mask ? mask + t * s->n_kv : NULL, weights);

            for (size_t d = 0; d < s->head_dim; d++)
                sums[d] = (ref_sum){.rounding = s->softmax.sum};
            for (size_t j = 0; j < seen; j++)
                for (size_t d = 0; d < s->head_dim; d++)
                    ref_add_product(&sums[d], weights[j], v[j * kv_width + head + d]);
            for (size_t d = 0; d < s->head_dim; d++)
                out[d] = ref_total(arith, sums[d]);
        }
}
