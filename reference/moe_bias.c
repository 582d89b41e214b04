#include "reference/moe_bias.h"

#include "reference/elementwise.h"

void ref_moe_bias(const ref_arith *arith, const ref_moe_bias_shape *s, const ref_value *x, const ref_value *bias,
                  const ref_value *ids, ref_value *y)
{
    for (size_t slot = 0; slot < s->slots; slot++, x += s->cols, y += s->cols) {
        double id = ids[slot].value;
        const ref_value *own = id >= 0 && id < (double)s->n_experts ? bias + (size_t)id * s->cols : NULL;
        for (size_t c = 0; c < s->cols; c++)
            y[c] = own ? ref_plus_term(arith, x[c], own[c]) : (ref_value){.bound = INFINITY};
    }
}
