#include "reference/layer_norm.h"

#include "reference/elementwise.h"

/* What it costs to merge two means: a difference, a quotient of counts, a product and a sum. */
enum { MERGE_ROUNDINGS = 8 };

/* The bound also holds for the mean of any part of the row, which may be as large as its largest value. */
static ref_value mean_of(const ref_arith *arith, size_t n, ref_rounding sums, const ref_value *x)
{
    ref_sum sum = {.rounding = sums};
    double largest = 0;
    for (size_t i = 0; i < n; i++) {
        ref_add(&sum, x[i]);
        largest = fmax(largest, ref_reach(x[i]));
    }
    ref_value mean = ref_over(arith, ref_total(arith, sum), ref_exact((double)n));
    double merges = 2 + log2((double)n);
    mean.bound += merges * MERGE_ROUNDINGS * fmax(REF_ULP, ref_rounding_unit(sums)) * largest;
    return mean;
}

/* Two passes add only the square of the mean's error. Each of Welford's terms is a product of two distances from
 * running means, so it errs by that error times the two, and by Cauchy and Schwarz they average under 4 deviations. */
static ref_value variance_of(const ref_arith *arith, size_t n, ref_rounding sums, const ref_value *x, ref_value mean)
{
    ref_sum squares = {.rounding = sums};
    for (size_t i = 0; i < n; i++) {
        ref_value distance = ref_plus(arith, x[i], ref_exact(-mean.value));
        ref_add_product(&squares, distance, distance);
    }
    ref_value variance = ref_over(arith, ref_total(arith, squares), ref_exact((double)n));
    variance.bound += 4 * mean.bound * (sqrt(ref_reach(variance)) + mean.bound);
    return variance;
}

/* A sum of squares is never negative, however wide its bound is. */
static ref_value gain_of(const ref_arith *arith, ref_value variance, double eps)
{
    double least = fmax(variance.value - variance.bound, 0), most = ref_reach(variance);
    ref_value high = ref_rsqrt(arith, ref_plus(arith, ref_exact(least), ref_exact(eps)));
    ref_value low = ref_rsqrt(arith, ref_plus(arith, ref_exact(most), ref_exact(eps)));
    double gain = 1 / sqrt(variance.value + eps);
    return (ref_value){.value = gain, .bound = fmax(ref_reach(high) - gain, gain - low.value + low.bound)};
}

void ref_layer_norm(const ref_arith *arith, size_t n, double eps, ref_rounding sums, const ref_value *x,
                    const ref_value *weight, const ref_value *bias, ref_value *y)
{
    ref_value mean = mean_of(arith, n, sums, x);
    ref_value gain = gain_of(arith, variance_of(arith, n, sums, x, mean), eps);
    for (size_t i = 0; i < n; i++) {
        ref_value distance = ref_plus(arith, x[i], ref_negate(mean));
        y[i] = weight ? ref_times3(arith, distance, gain, weight[i]) : ref_times(arith, distance, gain);
        if (bias)
            y[i] = ref_plus(arith, y[i], bias[i]);
    }
}
