/* SplitMix64. Case IDs depend on every bit that these functions give, so they never change. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} rng;

static inline uint64_t rng_next(rng *r)
{
    r->state += 0x9E3779B97F4A7C15U;
    uint64_t z = r->state;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

/* Each label has a stream of its own, so that adding an operand or a kernel changes no other's values. */
static inline rng rng_stream(uint64_t seed, const char *label)
{
    rng r = {seed};
    for (; *label; label++)
        r.state = rng_next(&r) ^ (uint8_t)*label;
    return (rng){rng_next(&r)};
}

/* In [0, n), for n > 0. */
static inline uint64_t rng_below(rng *r, uint64_t n)
{
    return rng_next(r) % n;
}

/* In [low, high]. */
static inline int64_t rng_between(rng *r, int64_t low, int64_t high)
{
    return low + (int64_t)rng_below(r, (uint64_t)(high - low) + 1);
}

/* In [0, 1). */
static inline double rng_unit(rng *r)
{
    return (double)(rng_next(r) >> 11) * 0x1p-53;
}

static inline double rng_sign(rng *r)
{
    return rng_next(r) & 1 ? 1 : -1;
}
