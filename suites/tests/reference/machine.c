#include "machine.h"

#include <float.h>

enum { PRECISION = 128, LANES = 8 };

typedef struct {
    mpfr_t number;
    mp_limb_t limbs[PRECISION / GMP_NUMB_BITS];
} cell;

static machine current;
static GPtrArray *arena;

void machine_use(const machine *m)
{
    current = *m;
    if (!arena)
        arena = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(arena, 0);
}

bool machine_is_exact(void)
{
    return !current.arith;
}

bool machine_takes(unsigned form)
{
    return current.form & form;
}

static void *keep(void *memory)
{
    g_ptr_array_add(arena, memory);
    return memory;
}

num *num_array(size_t count)
{
    return keep(g_new0(num, count));
}

static mpfr_ptr fresh(void)
{
    cell *c = keep(g_new(cell, 1));
    mpfr_custom_init_set(c->number, MPFR_ZERO_KIND, 0, PRECISION, c->limbs);
    return c->number;
}

static num stored(mpfr_ptr x, mpfr_rnd_t rounding)
{
    if (machine_is_exact())
        return x;
    MPFR_DECL_INIT(narrow, current.bits ? current.bits : FLT_MANT_DIG);
    mpfr_set(narrow, x, rounding);
    float value = mpfr_get_flt(narrow, rounding);
    mpfr_set_flt(x, current.flush && fabsf(value) < FLT_MIN ? 0 : value, MPFR_RNDN);
    return x;
}

static int side_of(num result)
{
    return current.skew ? current.skew : (int)(fmod(fabs(num_value(result)) * 0x1p22, 2) < 1) * 2 - 1;
}

/* A built-in function's result, `ulps` off once it is rounded. */
static num skewed(mpfr_ptr x, double ulps)
{
    mpfr_mul_d(x, x, 1 + side_of(x) * fmin((ulps - 0.5) * REF_ULP, 0.5), MPFR_RNDN);
    return stored(x, MPFR_RNDN);
}

num num_of(double value)
{
    mpfr_ptr x = fresh();
    mpfr_set_d(x, value, MPFR_RNDN);
    return stored(x, current.rounding);
}

double num_value(num a)
{
    return mpfr_get_d(a, MPFR_RNDN);
}

num num_negate(num a)
{
    mpfr_ptr x = fresh();
    mpfr_neg(x, a, MPFR_RNDN);
    return x;
}

num num_max(num a, num b)
{
    return mpfr_greater_p(b, a) ? b : a;
}

static mpfr_ptr apply(int (*function)(mpfr_ptr, num, num, mpfr_rnd_t), num a, num b)
{
    mpfr_ptr x = fresh();
    function(x, a, b, current.rounding);
    return x;
}

num num_add(num a, num b)
{
    return stored(apply(mpfr_add, a, b), current.rounding);
}

num num_subtract(num a, num b)
{
    return num_add(a, num_negate(b));
}

num num_multiply(num a, num b)
{
    return stored(apply(mpfr_mul, a, b), current.rounding);
}

num num_divide(num a, num b)
{
    if (machine_is_exact())
        return apply(mpfr_div, a, b);
    if (machine_takes(FORM_RECIPROCAL))
        return num_multiply(a, skewed(apply(mpfr_div, num_of(1), b), current.arith->divide_ulp));
    return skewed(apply(mpfr_div, a, b), current.arith->divide_ulp);
}

num num_exp(num a)
{
    mpfr_ptr x = fresh();
    if (machine_takes(FORM_EXP2)) {
        a = num_multiply(a, num_of(M_LOG2E));
        mpfr_exp2(x, a, MPFR_RNDN);
    } else {
        mpfr_exp(x, a, MPFR_RNDN);
    }
    if (machine_is_exact() || mpfr_zero_p(a))
        return x;
    return skewed(x, current.arith->exp_ulp + current.arith->exp_ulp_slope * fabs(num_value(a)));
}

num num_log(num a)
{
    mpfr_ptr x = fresh();
    mpfr_log(x, a, MPFR_RNDN);
    if (machine_is_exact())
        return x;
    if (current.arith->log_absolute == 0 || fabs(num_value(x)) > M_LN2)
        return skewed(x, current.arith->log_ulp);
    mpfr_add_d(x, x, side_of(x) * (current.arith->log_absolute - REF_ULP / 4), MPFR_RNDN);
    return stored(x, MPFR_RNDN);
}

num num_rsqrt(num a)
{
    mpfr_ptr x = fresh();
    if (machine_takes(FORM_SQRT)) {
        mpfr_sqrt(x, a, MPFR_RNDN);
        return num_divide(num_of(1), skewed(x, current.arith->sqrt_ulp));
    }
    mpfr_rec_sqrt(x, a, MPFR_RNDN);
    return machine_is_exact() ? x : skewed(x, current.arith->rsqrt_ulp);
}

static num add_term(num sum, const num *a, const num *b, size_t i)
{
    if (!b)
        return num_add(sum, a[i]);
    return num_add(sum, current.fuse ? apply(mpfr_mul, a[i], b[i]) : num_multiply(a[i], b[i]));
}

num num_dot(size_t count, const num *a, const num *b)
{
    size_t lanes = current.order == ORDER_PAIRWISE ? count : current.order == ORDER_EIGHT_LANES ? LANES : 1;
    num zero = num_of(0), *sums = num_array(lanes + 1);
    for (size_t lane = 0; lane <= lanes; lane++)
        sums[lane] = zero;
    for (size_t i = 0; i < count; i++)
        sums[i % lanes] = add_term(sums[i % lanes], a, b, current.order == ORDER_BACKWARD ? count - 1 - i : i);
    for (size_t apart = 1; apart < lanes; apart *= 2)
        for (size_t lane = 0; lane + apart < lanes; lane += 2 * apart)
            sums[lane] = num_add(sums[lane], sums[lane + apart]);
    return sums[0];
}

void num_turn(double position, double base, size_t pair, size_t n_rot, double factor, num *cos_sin)
{
    num frequency = apply(mpfr_pow, num_of(base), num_divide(num_of(-2.0 * (double)pair), num_of((double)n_rot)));
    mpfr_ptr cosine = fresh(), sine = fresh();
    mpfr_sin_cos(sine, cosine, num_divide(num_multiply(num_of(position), frequency), num_of(factor)), MPFR_RNDN);
    cos_sin[0] = cosine;
    cos_sin[1] = sine;
}
