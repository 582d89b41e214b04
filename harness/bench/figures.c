#include "bench/figures.h"

#include "op/shape.h"
#include "report/change.h"

enum { FEW_SAMPLES = 6 };

void figures_set(result_timing *t, const op_shape *shape, const timed_series *taken)
{
    const series *own = taken->cold;
    stats cold = series_stats(own);
    stats_set_seconds(t, cold);
    t->least_seconds = cold.least;
    t->gb_per_s = op_shape_bytes(shape) / cold.median / 1e9;
    t->gflop_per_s = op_shape_flops(shape) / cold.median / 1e9;
    if (cold.count < FEW_SAMPLES)
        t->warnings |= WARN_FEW_SAMPLES;
    if (taken->first) {
        t->versus = g_strdup(taken->first_name);
        t->ratio = series_ratio(own, taken->first);
        t->change = change_judge(t->ratio, CHANGE_THRESHOLD);
    }
    if (own->device->kind == DEV_SOFTWARE)
        t->cpu_seconds = stats_interval(stats_of((double *)own->cpu_samples->data, own->cpu_samples->len));
    if (taken->yardstick)
        t->yardsticks = series_ratio(own, taken->yardstick);
    if (taken->hot) {
        t->hot_seconds = stats_interval(series_stats(taken->hot));
        t->hot_gb_per_s = op_shape_bytes(shape) / t->hot_seconds.value / 1e9;
    }
}
