#include "bench/stats.h"

#include <math.h>
#include <stdlib.h>

/* Each third needs six values for an interval of its own. */
enum { LEAST_FOR_DRIFT = 18 };

static const double WIDE_INTERVAL = 0.02, HIGH_NOISE = 0.1, LARGE_DRIFT = 0.03;

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double quantile(const double *sorted, size_t count, double share)
{
    double at = share * (double)(count - 1);
    size_t below = (size_t)at, above = MIN(below + 1, count - 1);
    return sorted[below] + (at - (double)below) * (sorted[above] - sorted[below]);
}

/* How many values may be left out at each end: the count below the median is binomial. */
static size_t outside_interval(size_t count)
{
    double n = (double)count, log_chance = -n * G_LN2, tail = exp(log_chance);
    for (size_t outside = 0;; outside++) {
        log_chance += log((n - (double)outside) / ((double)outside + 1));
        tail += exp(log_chance);
        if (tail > 0.025)
            return outside;
    }
}

static stats without_order(const double *values, size_t count)
{
    g_autofree double *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    size_t outside = outside_interval(count);
    stats s = {.count = count, .least = sorted[0], .median = quantile(sorted, count, 0.5)};
    s.low = sorted[outside];
    s.high = sorted[count - 1 - outside];
    if (s.median > 0)
        s.noise = (quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25)) / 1.349 / s.median;
    return s;
}

stats stats_of(const double *values, size_t count)
{
    if (!count)
        return (stats){0};
    stats s = without_order(values, count);
    if (count < LEAST_FOR_DRIFT)
        return s;
    stats early = without_order(values, count / 3), late = without_order(values + count - count / 3, count / 3);
    if (early.median > 0 && (late.low > early.high || late.high < early.low))
        s.drift = late.median / early.median - 1;
    return s;
}

double stats_uncertainty(const stats *s)
{
    return s->median > 0 ? (s->high - s->low) / 2 / s->median : INFINITY;
}

interval stats_interval(stats s)
{
    return (interval){.value = s.median, .low = s.low, .high = s.high};
}

void stats_set_seconds(result_timing *t, stats s)
{
    t->seconds = stats_interval(s);
    t->samples = s.count;
    t->noise = s.noise;
    if (stats_uncertainty(&s) > WIDE_INTERVAL || s.noise > HIGH_NOISE)
        t->warnings |= WARN_NOISY;
    if (fabs(s.drift) > LARGE_DRIFT) {
        t->drift = s.drift;
        t->warnings |= WARN_DRIFT;
    }
}
