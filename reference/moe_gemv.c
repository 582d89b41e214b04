#include "reference/moe_gemv.h"

#include "reference/fast/products.h"

void ref_moe_gemv(const ref_arith *arith, const ref_moe_gemv_shape *s, const ref_matrix *w, const ref_value *ids,
                  const ref_value *x, const ref_value *prior, ref_value *y)
{
    for (size_t slot = 0; slot < s->n_tokens * s->n_used; slot++) {
        double row = (ids[slot].value - (double)s->first) * (double)s->m;
        if (row >= 0 && row < (double)w->rows) {
            ref_matrix expert = {.type = w->type,
                                 .data = w->data + ref_bytes(w->type, (size_t)row * w->cols),
                                 .rows = s->m,
                                 .cols = w->cols,
                                 .rounding = w->rounding};
            size_t at = (s->x_each ? slot : slot / s->n_used) * w->cols;
            if (s->d)
                ref_fast_gemv_q8(arith, &expert, x + at, s->d + at / REF_Q8_BLOCK, y + slot * s->m);
            else
                ref_fast_matmul(arith, &expert, 1, x + at, s->sums, y + slot * s->m);
        } else {
            for (size_t i = slot * s->m; i < (slot + 1) * s->m; i++)
                y[i] = prior ? prior[i] : ref_exact(NAN);
        }
    }
}
