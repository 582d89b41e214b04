/* What attention's definition, its reference, the forms of its cache and its launches for narrow sums share. */
#pragma once

#include "op/sweep.h"

enum { N_TOKENS, N_HEADS, N_KV_HEADS, HEAD_DIM, N_KV, KV_TYPE, SCALE, MASKED };
enum { CAUSAL = MASKED + 1, ADDITIVE, MAX_BIAS, SLOPED, PAGE_SIZE, K_TYPE, V_TYPE };
enum { WINDOW = V_TYPE + 1, SOFT_CAP, WITH_SINKS, V_HEAD_DIM };
enum { Q, K, V, OUT, MASK, SLOPES, PAGES, SINKS };
enum { SCORE, WEIGHT, SUM };

/* The most keys that a token sees. */
static inline uint64_t op_attention_span(const op_shape *shape)
{
    uint64_t window = op_size(shape, WINDOW), n_kv = op_size(shape, N_KV);
    return window ? MIN(window, n_kv) : n_kv;
}

void op_attention_reference(const op_call *call);

bool op_attention_has_sweep(const op_shape *shape);
void op_sweep_attention(op_sweep *s);

/* A case's cache is first filled with key j in row j. This gives a view of the case in which k and v have just those
 * rows, in a type that op_data_set() takes. Closing it stores them in their own types. */
op_data op_cache_open(op_data *data);
void op_cache_close(op_data *data, op_data *view, rng *r);

/* If the shape has pages: shuffles them, fills their table, and poisons every row that holds no key. */
void op_cache_page(op_data *data, rng *r);

/* After that, makes one key of k or v infinite or NaN. */
void op_cache_spoil(op_data *data, int operand, uint64_t key, rng *r);

/* For the reference: k or v with key j in row j, in new memory. NULL if call->in[operand] will do. */
ref_value *op_cache_gather(const op_call *call, int operand);
