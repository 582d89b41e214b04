#include "reference/l2_norm.h"

#include "reference/elementwise.h"

/* The way through an RMS norm has every rounding of the direct one, and more. */
void ref_l2_norm(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x, ref_value *y)
{
    ref_value count = ref_exact((double)n);
    ref_value mean = ref_over(arith, ref_plus(arith, ref_dot(arith, n, sums, x, x), ref_exact(eps)), count);
    ref_value gain = ref_rsqrt(arith, mean), shrink = ref_rsqrt(arith, count);
    for (size_t i = 0; i < n; i++)
        y[i] = ref_times3(arith, x[i], gain, shrink);
}
