/* The operators and functions of expressions, on values that are integers or floats. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool is_real;
    int64_t integer;
    double real;
} expr_value;

double expr_real(expr_value value);
bool expr_whole(expr_value value, int64_t *integer); /* false if it has a fraction, or is too large */

/* clang-format off */
typedef enum {
    EXPR_OR, EXPR_AND, EXPR_EQUAL, EXPR_UNEQUAL, EXPR_LESS, EXPR_LESS_OR_EQUAL, EXPR_GREATER, EXPR_GREATER_OR_EQUAL,
    /* These give a float if either side is one. */
    EXPR_PLUS, EXPR_MINUS, EXPR_TIMES, EXPR_DIVIDE, EXPR_MIN, EXPR_MAX,
    /* These take and give integers. */
    EXPR_BIT_OR, EXPR_BIT_XOR, EXPR_BIT_AND, EXPR_SHIFT_LEFT, EXPR_SHIFT_RIGHT, EXPR_REMAINDER, EXPR_CDIV,
    EXPR_FASTDIV_MULTIPLIER, EXPR_FASTDIV_SHIFT,
    /* These take floats and give integers. */
    EXPR_TRUNCATE, EXPR_BITS,
    /* These take and give floats. */
    EXPR_POW, EXPR_LOG2, EXPR_LOG, EXPR_EXP, EXPR_SQRT, EXPR_FLOOR, EXPR_CEIL, EXPR_F32,
} expr_operation;
/* clang-format on */

/* Returns NULL, or what is wrong, as "overflow". Either way `result` has the kind that the operation gives. A function
 * of one argument ignores `b`. */
const char *expr_apply(expr_operation operation, expr_value a, expr_value b, expr_value *result);
