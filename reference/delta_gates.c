#include "reference/delta_gates.h"

#include "reference/elementwise.h"

static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

ref_value ref_softplus(const ref_arith *arith, ref_value x)
{
    /* It is convex, so a shift upward moves it furthest. */
    double value = softplus(x.value), inherited = softplus(x.value + ref_exp_shift(arith, x)) - value;
    /* The rounding of 1 + exp(x) is absolute in the logarithm, which may itself be a scaled log2. */
    double absolute = arith->unit + arith->log_absolute, relative = arith->log_ulp * REF_ULP + 3 * arith->unit;
    return (ref_value){.value = value, .bound = inherited + absolute + relative * (value + inherited + absolute)};
}

ref_value ref_delta_decay(const ref_arith *arith, ref_value a, ref_value bias, ref_value rate)
{
    return ref_times(arith, rate, ref_softplus(arith, ref_plus(arith, a, bias)));
}
