#include "reference/moe_combine.h"

void ref_moe_combine(const ref_arith *arith, const ref_combine_shape *s, const ref_value *z, const ref_value *weight,
                     const ref_value *prior, ref_value *out)
{
    for (size_t t = 0; t < s->n_tokens; t++)
        for (size_t r = 0; r < s->hidden; r++) {
            ref_sum sum = {.rounding = s->sums};
            if (prior)
                ref_add(&sum, prior[t * s->hidden + r]);
            for (size_t e = t * s->n_used; e < (t + 1) * s->n_used; e++)
                ref_add_product(&sum, weight[e], z[e * s->hidden + r]);
            out[t * s->hidden + r] = ref_total(arith, sum);
        }
}
