/* Says where an output is wrong, in words and as a map. */
#pragma once

#include "judge/verdict.h"

typedef struct {
    const op_operand *operand;
    const op_extent *extent;
    const bool *is_wrong; /* by element; at least one is */
    const ref_value *want;
    const uint8_t *got;
} wrong_output;

/* Fills the verdict's `pattern` and `map`. */
void pattern_find(const wrong_output *damage, test_verdict *verdict);
