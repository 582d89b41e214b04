/* Picks the next token from logits. Given the same logits and seed, it picks what karpathy/llama2.c does. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct sampler sampler;

/* Temperature 0 is greedy. A `top_p` outside (0, 1) samples from all tokens. The generator cannot leave state 0, so
 * seed 0 stands for another fixed seed. Free it with g_free(). */
sampler *sampler_new(size_t vocab, float temperature, float top_p, uint64_t seed);

/* A token in [0, vocab), whatever the logits hold: a NaN counts as -infinity. Overwrites `logits`. */
int32_t sampler_pick(sampler *s, float *logits);
