/* Host memory for data whose size the user chooses. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* What this process could get now, within the machine's and its control group's limits. */
uint64_t memory_available(void);

/* Fails with ERROR_UNSUPPORTED, and a message that gives both sizes, unless `bytes` are available for `what`. */
bool memory_suffices(double bytes, const char *what, GError **error);

/* Zeroed memory for g_free(), or ERROR_UNSUPPORTED. */
void *memory_new(uint64_t count, size_t size, const char *what, GError **error);

static inline uint64_t ceil_div(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step;
}

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return ceil_div(value, step) * step;
}
