/* The gated delta rule. For each token and value head, with the state S[v_dim][k_dim]:
 *
 *     S *= exp(decay);   d = beta (v - S k);   S += d k^T;   out = S (scale q)
 *
 * The bounds hold for a kernel that goes token by token, and for one that takes chunks of 16, 32 or 64 tokens and finds
 * their d by forward substitution. They hold for any inputs, and stay small while 0 <= beta |k|^2 <= 2. */
#pragma once

#include "reference/bound.h"

typedef struct {
    size_t n_tokens, n_k_heads, n_v_heads, k_dim, v_dim;
    bool tiled_heads; /* value head h takes key head h % n_k_heads, and not h / (n_v_heads / n_k_heads) */
    double scale;
    ref_rounding sums;
} ref_delta_shape;

typedef struct {
    const ref_value *q, *k;        /* [n_tokens][n_k_heads][k_dim] */
    const ref_value *v;            /* [n_tokens][n_v_heads][v_dim] */
    const ref_value *decay, *beta; /* [n_tokens][n_v_heads] */
    const ref_value *state;        /* [n_v_heads][v_dim][k_dim] */
} ref_delta_inputs;

/* `out` is laid out as v. */
void ref_gated_delta(const ref_arith *arith, const ref_delta_shape *shape, const ref_delta_inputs *in,
                     ref_value *next_state, ref_value *out);
