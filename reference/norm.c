#include "reference/norm.h"

#include "reference/elementwise.h"

ref_value ref_rms_gain(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x)
{
    ref_value mean = ref_over(arith, ref_dot(arith, n, sums, x, x), ref_exact((double)n));
    return ref_rsqrt(arith, ref_plus(arith, mean, ref_exact(eps)));
}

void ref_rms_norm(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x,
                  const ref_value *weight, ref_value *y)
{
    ref_value gain = ref_rms_gain(arith, n, eps, sums, x);
    for (size_t i = 0; i < n; i++)
        y[i] = weight ? ref_times3(arith, x[i], gain, weight[i]) : ref_times(arith, x[i], gain);
}

ref_value ref_cosine(const ref_arith *arith, size_t n, ref_rounding sums, const ref_value *a, const ref_value *b)
{
    ref_value ab = ref_dot(arith, n, sums, a, b), aa = ref_dot(arith, n, sums, a, a),
              bb = ref_dot(arith, n, sums, b, b);
    if (aa.value == 0 || bb.value == 0)
        return ref_exact(0);
    /* Two roots err more than one, but the product under a single root may leave the range of f32. */
    ref_value two_roots = ref_times3(arith, ab, ref_rsqrt(arith, aa), ref_rsqrt(arith, bb));
    ref_value one_root = ref_times(arith, ab, ref_rsqrt(arith, ref_times(arith, aa, bb)));
    return (ref_value){.value = two_roots.value, .bound = fmax(two_roots.bound, one_root.bound)};
}
