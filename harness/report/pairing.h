/* Which result of one document stands for which of another. */
#pragma once

#include "result/result.h"

typedef struct {
    const test_result *before, *after; /* one is NULL if it has no partner */
} pairing;

/* An array of pairing, in the order of `after` and then of what is gone. Results pair by case and kernel, on the same
 * device if both have it. If each side has one kernel for a case, they pair whatever their names. With `by_shape`, a
 * case's values do not count. */
GArray *pairing_find(const GPtrArray *before, const GPtrArray *after, bool by_shape);
