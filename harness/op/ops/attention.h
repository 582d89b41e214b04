/* What attention's definition and its launches for narrow sums share. */
#pragma once

#include "op/sweep.h"

enum { N_TOKENS, N_HEADS, N_KV_HEADS, HEAD_DIM, N_KV, KV_TYPE, SCALE, MASKED };
enum { Q, K, V, OUT, MASK };
enum { SCORE, WEIGHT, SUM };

bool op_attention_has_sweep(const op_shape *shape);
void op_sweep_attention(op_sweep *s);
