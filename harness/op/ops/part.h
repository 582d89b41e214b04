/* What the ops share that look up a table, or experts, too large to bind at once. */
#pragma once

#include "op/ops/rows.h"

/* An id among the `count` from `first`. With `partial`, half are outside them, often only just. */
static inline double op_draw_id(rng *r, uint64_t first, uint64_t count, bool partial)
{
    if (!partial || rng_below(r, 2))
        return (double)(first + op_draw_place(r, count));
    if (first > 0 && rng_below(r, 2))
        return (double)op_draw_place(r, first);
    return (double)(first + count + op_draw_place(r, count));
}
