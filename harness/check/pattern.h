/* Says where an output is wrong, in words and as a map. */
#pragma once

#include "check/judge.h"

typedef struct {
    const op_operand *operand;
    const op_extent *extent;
    const bool *is_wrong; /* by element; at least one is */
    const ref_value *want;
    const uint8_t *got;
} check_damage;

/* Fills the verdict's `pattern` and `map`. */
void check_find_pattern(const check_damage *damage, check_verdict *verdict);
