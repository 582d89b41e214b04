#pragma once

#include "reference/softmax.h"

/* Token t stands at key n_kv - n_tokens + t, and sees none after that one unless `sees_all`. */
typedef struct {
    size_t n_tokens, n_heads, n_kv_heads, head_dim, v_head_dim, n_kv;
    ref_rounding score; /* declared for the sums of q . k */
    ref_softmax_form softmax;
    bool sees_all;
    double max_bias;         /* of the slopes that multiply the mask */
    const ref_value *slopes; /* optional: what a head's score loses for each key between it and the token */
    size_t window;           /* the most keys that a token sees, or 0 for no limit. Not with `sees_all` */
    double soft_cap;         /* unless it is 0, a scaled score s becomes soft_cap * tanh(s / soft_cap) */
    const ref_value *sinks;  /* optional: for each head, one more logit, which has no value */
} ref_attention_shape;

/* The keys from `first` up to, but without, `end`. */
typedef struct {
    size_t first, end;
} ref_key_range;

static inline ref_key_range ref_keys_seen(const ref_attention_shape *s, size_t token)
{
    size_t end = s->sees_all ? s->n_kv : s->n_kv - s->n_tokens + token + 1;
    return (ref_key_range){.first = s->window && end > s->window ? end - s->window : 0, .end = end};
}

/* A key's score, from its product with the query. */
ref_value ref_attention_score(const ref_arith *arith, ref_value dot);

/* Turns the scores of the keys that one query sees into their weights. scores[j] is of key j. `mask` has every
 * token's row, or is NULL. */
void ref_attention_weigh(const ref_arith *arith, const ref_attention_shape *s, size_t token, size_t head,
                         const ref_value *mask, ref_value *scores);

/* out[t][h] = softmax(scale * q[t][h] . k + mask[t]) v, over the keys that token t sees. `mask` may be NULL. */
void ref_attention(const ref_arith *arith, const ref_attention_shape *s, const ref_value *q, const ref_value *k,
                   const ref_value *v, const ref_value *mask, ref_value *out);

/* The same, which fills only one token's row of `out`. */
void ref_attention_token(const ref_arith *arith, const ref_attention_shape *s, size_t token, const ref_value *q,
                         const ref_value *k, const ref_value *v, const ref_value *mask, ref_value *out);
