/* Every sum is in f32 and in llama2.c's order: one rounding can change a token, and so the rest of the text. */
#include "model/text/sampler.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    float probability;
    int32_t token;
} candidate;

struct sampler {
    size_t vocab;
    float temperature, top_p;
    uint64_t state;
    candidate candidates[];
};

sampler *sampler_new(size_t vocab, float temperature, float top_p, uint64_t seed)
{
    sampler *s = g_malloc(sizeof *s + vocab * sizeof(candidate));
    *s = (sampler){.vocab = vocab, .temperature = temperature, .top_p = top_p, .state = seed ? seed : UINT64_MAX};
    return s;
}

/* xorshift*, cut to 24 bits in [0, 1). */
static float next_unit(sampler *s)
{
    s->state ^= s->state >> 12;
    s->state ^= s->state << 25;
    s->state ^= s->state >> 27;
    return (float)(s->state * 0x2545F4914F6CDD1DU >> 40) * 0x1p-24F;
}

static int by_falling_probability(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->probability != b->probability)
        return a->probability > b->probability ? -1 : 1;
    return a->token - b->token;
}

/* Keeps the fewest candidates whose probabilities pass top_p, and returns how many they are. */
static size_t keep_nucleus(sampler *s, int32_t best, float *mass)
{
    /* A token below this cannot be in the nucleus, and need not be sorted. */
    float least = (1 - s->top_p) / (float)MAX(s->vocab - 1, 1);
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < s->vocab; i++)
        if (s->candidates[i].probability >= least || i == (size_t)best)
            s->candidates[count++] = s->candidates[i];
    qsort(s->candidates, count, sizeof(candidate), by_falling_probability);
    for (*mass = 0; kept < count && *mass <= s->top_p; kept++)
        *mass += s->candidates[kept].probability;
    return kept;
}

static void softmax(sampler *s, const float *logits, float peak)
{
    float sum = 0;
    for (size_t i = 0; i < s->vocab; i++) {
        s->candidates[i] = (candidate){.probability = expf(logits[i] / s->temperature - peak), .token = (int32_t)i};
        sum += s->candidates[i].probability;
    }
    for (size_t i = 0; i < s->vocab; i++)
        s->candidates[i].probability /= sum;
}

int32_t sampler_pick(sampler *s, float *logits)
{
    int32_t best = 0;
    for (size_t i = 0; i < s->vocab; i++) {
        if (isnan(logits[i]))
            logits[i] = -INFINITY;
        if (logits[i] > logits[best])
            best = (int32_t)i;
    }
    if (!(s->temperature > 0) || !isfinite(logits[best] / s->temperature))
        return best;
    softmax(s, logits, logits[best] / s->temperature);
    float mass = 1, sum = 0;
    size_t count = s->top_p > 0 && s->top_p < 1 ? keep_nucleus(s, best, &mass) : s->vocab;
    float point = next_unit(s) * mass;
    int32_t token = best;
    for (size_t i = 0; i < count && sum <= point; i++)
        if (s->candidates[i].probability > 0) {
            sum += s->candidates[i].probability;
            token = s->candidates[i].token;
        }
    return token;
}
