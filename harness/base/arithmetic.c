#include "base/arithmetic.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static const char OVERFLOWS[] = "overflow", DIVIDES_BY_ZERO[] = "division by zero";

double expr_real(expr_value value)
{
    return value.is_real ? value.real : (double)value.integer;
}

bool expr_whole(expr_value value, int64_t *integer)
{
    if (value.is_real && !(value.real == floor(value.real) && fabs(value.real) < 0x1p63))
        return false;
    *integer = value.is_real ? (int64_t)value.real : value.integer;
    return true;
}

static bool decide(expr_operation operation, expr_value a, expr_value b)
{
    double x = expr_real(a), y = expr_real(b);
    int order = a.is_real || b.is_real ? (x > y) - (x < y) : (a.integer > b.integer) - (a.integer < b.integer);
    /* clang-format off */
    switch (operation) {
    case EXPR_OR: return x != 0 || y != 0;
    case EXPR_AND: return x != 0 && y != 0;
    case EXPR_EQUAL: return order == 0;
    case EXPR_UNEQUAL: return order != 0;
    case EXPR_LESS: return order < 0;
    case EXPR_LESS_OR_EQUAL: return order <= 0;
    case EXPR_GREATER: return order > 0;
    default: return order >= 0;
    }
    /* clang-format on */
}

static const char *divide(expr_operation operation, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0)
        return DIVIDES_BY_ZERO;
    if (a == INT64_MIN && b == -1)
        return OVERFLOWS;
    bool rounds_up = operation == EXPR_CDIV && a % b != 0 && (a < 0) == (b < 0);
    *result = operation == EXPR_REMAINDER ? a % b : a / b + rounds_up;
    return NULL;
}

/* Granlund and Montgomery, "Division by invariant integers using multiplication", figure 4.1: for 32-bit n,
 * n / divisor is (mulhi(n, multiplier) + n) >> shift. */
static const char *fast_division(expr_operation operation, int64_t divisor, int64_t *result)
{
    if (divisor < 1 || divisor > UINT32_MAX)
        return "a divisor outside 1 to 2^32 - 1";
    unsigned shift = divisor == 1 ? 0 : g_bit_storage(divisor - 1);
    uint64_t excess = (1ULL << shift) - divisor;
    *result = operation == EXPR_FASTDIV_SHIFT ? shift : (int64_t)((excess << 32) / divisor + 1);
    return NULL;
}

static const char *on_integers(expr_operation operation, int64_t a, int64_t b, int64_t *result)
{
    if ((operation == EXPR_SHIFT_LEFT || operation == EXPR_SHIFT_RIGHT) && (b < 0 || b > 62))
        return "a shift outside 0 to 62";
    /* clang-format off */
    switch (operation) {
    case EXPR_BIT_OR: *result = a | b; return NULL;
    case EXPR_BIT_XOR: *result = a ^ b; return NULL;
    case EXPR_BIT_AND: *result = a & b; return NULL;
    case EXPR_SHIFT_RIGHT: *result = a >> b; return NULL;
    case EXPR_MIN: *result = MIN(a, b); return NULL;
    case EXPR_MAX: *result = MAX(a, b); return NULL;
    case EXPR_SHIFT_LEFT: return __builtin_mul_overflow(a, (int64_t)1 << b, result) ? OVERFLOWS : NULL;
    case EXPR_PLUS: return __builtin_add_overflow(a, b, result) ? OVERFLOWS : NULL;
    case EXPR_MINUS: return __builtin_sub_overflow(a, b, result) ? OVERFLOWS : NULL;
    case EXPR_TIMES: return __builtin_mul_overflow(a, b, result) ? OVERFLOWS : NULL;
    case EXPR_FASTDIV_MULTIPLIER: case EXPR_FASTDIV_SHIFT: return fast_division(operation, a, result);
    default: return divide(operation, a, b, result);
    }
    /* clang-format on */
}

static double on_reals(expr_operation operation, double a, double b)
{
    /* clang-format off */
    switch (operation) {
    case EXPR_PLUS: return a + b;
    case EXPR_MINUS: return a - b;
    case EXPR_TIMES: return a * b;
    case EXPR_DIVIDE: return a / b;
    case EXPR_MIN: return fmin(a, b);
    case EXPR_MAX: return fmax(a, b);
    case EXPR_POW: return pow(a, b);
    case EXPR_LOG2: return log2(a);
    case EXPR_LOG: return log(a);
    case EXPR_EXP: return exp(a);
    case EXPR_SQRT: return sqrt(a);
    case EXPR_FLOOR: return floor(a);
    case EXPR_CEIL: return ceil(a);
    default: return (float)a;
    }
    /* clang-format on */
}

static const char *to_integer(expr_operation operation, expr_value a, int64_t *result)
{
    if (operation == EXPR_TRUNCATE) {
        a.real = trunc(a.real);
        return expr_whole(a, result) ? NULL : OVERFLOWS;
    }
    float narrow = (float)expr_real(a);
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    *result = bits;
    return NULL;
}

const char *expr_apply(expr_operation operation, expr_value a, expr_value b, expr_value *result)
{
    *result = (expr_value){0};
    if (operation < EXPR_PLUS) {
        result->integer = decide(operation, a, b);
        return NULL;
    }
    if (operation == EXPR_TRUNCATE || operation == EXPR_BITS)
        return to_integer(operation, a, &result->integer);
    result->is_real = operation >= EXPR_POW || (operation < EXPR_BIT_OR && (a.is_real || b.is_real));
    if (result->is_real) {
        if (operation == EXPR_DIVIDE && expr_real(b) == 0)
            return DIVIDES_BY_ZERO;
        result->real = on_reals(operation, expr_real(a), expr_real(b));
        return isnan(result->real) ? "a result that is not a number" : NULL;
    }
    int64_t x = 0, y = 0;
    if (!expr_whole(a, &x) || !expr_whole(b, &y))
        return "a fraction where an integer is needed";
    return on_integers(operation, x, y, &result->integer);
}
