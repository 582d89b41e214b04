#pragma once

#include "reference/softmax.h"

typedef struct {
    size_t n_tokens, n_heads, n_kv_heads, head_dim, n_kv;
    ref_rounding score; /* declared for the sums of q . k */
    ref_softmax_form softmax;
} ref_attention_shape;

/* A key's score, from its product with the query. */
ref_value ref_attention_score(const ref_arith *arith, ref_value dot);

/* out[t][h] = softmax(scale * q[t][h] . k) v, over keys 0 to n_kv - n_tokens + t. `mask` may be NULL. */
void ref_attention(const ref_arith *arith, const ref_attention_shape *s, const ref_value *q, const ref_value *k,
                   const ref_value *v, const ref_value *mask, ref_value *out);
