#include "reference/elementwise.h"

#include <float.h>

ref_value ref_moved(ref_value x)
{
    if (fabs(x.value) - x.bound < REF_UNDERFLOW)
        x.bound = fmax(x.bound, fabs(x.value));
    return x;
}

/* Infinite for a value that errs by more than a term of a sum would. */
static double size_as_term(ref_value x)
{
    if (x.scale > 0)
        return x.scale;
    return x.bound <= 2 * REF_ULP * fabs(x.value) + 0x1p-100 ? fabs(x.value) : INFINITY;
}

ref_value ref_plus_term(const ref_arith *arith, ref_value a, ref_value b)
{
    ref_value sum = ref_plus(arith, a, b);
    double scale = a.scale > 0 || b.scale > 0 ? size_as_term(a) + size_as_term(b) : 0;
    sum.scale = isfinite(scale) ? scale : 0;
    return sum;
}

ref_value ref_times3(const ref_arith *arith, ref_value a, ref_value b, ref_value c)
{
    ref_value product = ref_times(arith, ref_times(arith, a, b), c);
    /* The other two pairs may come first, and underflow or overflow. */
    product.bound += REF_UNDERFLOW * (ref_reach(a) + ref_reach(b)) * (1 + arith->unit);
    if (!(fmax(ref_reach(a), ref_reach(b)) * ref_reach(c) <= FLT_MAX))
        product.bound = INFINITY;
    return product;
}

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

double ref_exp_shift(const ref_arith *arith, ref_value x)
{
    double relative = (arith->exp_ulp + arith->exp_ulp_slope * M_LOG2E * ref_reach(x)) * REF_ULP;
    return x.bound + 2 * arith->unit * ref_reach(x) + relative * (1 + fmin(relative, 1));
}

ref_value ref_sigmoid(const ref_arith *arith, ref_value x)
{
    double shift = ref_exp_shift(arith, x);
    double value = logistic(x.value);
    double inherited = fmax(logistic(x.value + shift) - value, value - logistic(x.value - shift));
    double own = arith->unit + (arith->divide_ulp + 1) * REF_ULP;
    return (ref_value){.value = value, .bound = inherited + own * (value + inherited) + REF_UNDERFLOW};
}

double ref_tanh_form_error(const ref_arith *arith)
{
    return (arith->divide_ulp + 3) * REF_ULP / 2 + arith->unit;
}

ref_value ref_silu_mul(const ref_arith *arith, ref_value gate, ref_value up)
{
    return ref_times3(arith, gate, ref_sigmoid(arith, gate), up);
}
