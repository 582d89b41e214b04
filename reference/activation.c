#include "reference/activation.h"

#include "reference/elementwise.h"

static double clamp(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}

ref_value ref_clamp(ref_value x, double low, double high)
{
    double value = clamp(x.value, low, high);
    if (isinf(x.bound))
        return (ref_value){.value = value, .bound = INFINITY};
    double above = clamp(x.value + x.bound, low, high) - value, below = value - clamp(x.value - x.bound, low, high);
    return (ref_value){.value = value, .bound = fmax(above, below)};
}

ref_value ref_tanh(const ref_arith *arith, ref_value x)
{
    double value = tanh(x.value);
    if (isinf(x.bound))
        return (ref_value){.value = value, .bound = INFINITY};
    /* Relative errors in e^x and e^-x together shift x by as much as one of them. */
    double shift = ref_exp_shift(arith, x);
    double inherited = fmax(tanh(x.value + shift) - value, value - tanh(x.value - shift));
    /* In 1 - 2 / (1 + e^2x) the quotient reaches 2. */
    double own = 2 * (arith->unit + (arith->divide_ulp + 1) * REF_ULP) + arith->unit;
    return (ref_value){.value = value, .bound = inherited + fmax(own, arith->tanh_absolute)};
}

ref_value ref_soft_cap(const ref_arith *arith, double cap, ref_value x)
{
    return ref_times(arith, ref_exact(cap), ref_tanh(arith, ref_over(arith, x, ref_exact(cap))));
}

ref_value ref_shifted_swiglu(const ref_arith *arith, double alpha, ref_value g, ref_value u)
{
    ref_value shifted = ref_plus(arith, u, ref_exact(1));
    shifted.bound += arith->unit * ref_reach(u); /* s * u is rounded before s cancels it */
    return ref_times3(arith, g, ref_sigmoid(arith, ref_times(arith, ref_exact(alpha), g)), shifted);
}
