#include "reference/moe_gemv.h"

#include <glib.h>
#include <string.h>

#include "reference/fast/products.h"

/* An expert's slots are multiplied so many at a time, since decoding a weight costs more than using it. */
enum { BATCH = 32 };

typedef struct {
    size_t count, slots[BATCH];
} batch;

static ref_matrix matrix_of(const ref_moe_gemv_shape *s, const ref_matrix *w, size_t expert)
{
    return (ref_matrix){.type = w->type,
                        .data = w->data + ref_bytes(w->type, expert * s->m * w->cols),
                        .rows = s->m,
                        .cols = w->cols,
                        .rounding = w->rounding};
}

static size_t vector_of(const ref_moe_gemv_shape *s, size_t slot)
{
    return s->x_each ? slot : slot / s->n_used;
}

static void multiply(const ref_arith *arith, const ref_moe_gemv_shape *s, const ref_matrix *w, size_t expert,
                     const batch *b, const ref_value *x, ref_value *y)
{
    ref_matrix matrix = matrix_of(s, w, expert);
    g_autofree ref_value *vectors = g_new(ref_value, b->count * w->cols);
    g_autofree ref_value *products = g_new(ref_value, b->count * s->m);
    for (size_t i = 0; i < b->count; i++)
        memcpy(vectors + i * w->cols, x + vector_of(s, b->slots[i]) * w->cols, w->cols * sizeof *x);
    ref_fast_matmul(arith, &matrix, b->count, vectors, s->sums, products);
    for (size_t i = 0; i < b->count; i++)
        memcpy(y + b->slots[i] * s->m, products + i * s->m, s->m * sizeof *y);
}

void ref_moe_gemv(const ref_arith *arith, const ref_moe_gemv_shape *s, const ref_matrix *w, const ref_value *ids,
                  const ref_value *x, const ref_value *prior, ref_value *y)
{
    size_t n_experts = w->rows / s->m;
    g_autofree batch *waiting = g_new0(batch, n_experts);
    for (size_t slot = 0; slot < s->n_tokens * s->n_used; slot++) {
        double expert = ids[slot].value - (double)s->first;
        if (!(expert >= 0 && expert < (double)n_experts)) {
            for (size_t i = slot * s->m; i < (slot + 1) * s->m; i++)
                y[i] = prior ? prior[i] : ref_exact(NAN);
        } else if (s->d) {
            ref_matrix matrix = matrix_of(s, w, (size_t)expert);
            size_t at = vector_of(s, slot) * w->cols;
            ref_fast_gemv_q8(arith, &matrix, x + at, s->d + at / REF_Q8_BLOCK, y + slot * s->m);
        } else {
            batch *b = &waiting[(size_t)expert];
            b->slots[b->count++] = slot;
            if (b->count == BATCH) {
                multiply(arith, s, w, (size_t)expert, b, x, y);
                b->count = 0;
            }
        }
    }
    for (size_t expert = 0; expert < n_experts; expert++)
        if (waiting[expert].count)
            multiply(arith, s, w, expert, &waiting[expert], x, y);
}
