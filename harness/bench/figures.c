#include "bench/figures.h"

#include <math.h>

#include "op/shape.h"
#include "report/change.h"

static const double WIDE_INTERVAL = 0.02, HIGH_NOISE = 0.1, LARGE_DRIFT = 0.03;
enum { FEW_SAMPLES = 6 };

interval figures_interval(stats s)
{
    return (interval){.value = s.median, .low = s.low, .high = s.high};
}

void figures_set_seconds(result_timing *t, stats s)
{
    t->seconds = figures_interval(s);
    t->samples = s.count;
    t->noise = s.noise;
    if (stats_uncertainty(&s) > WIDE_INTERVAL || s.noise > HIGH_NOISE)
        t->warnings |= WARN_NOISY;
    if (fabs(s.drift) > LARGE_DRIFT) {
        t->drift = s.drift;
        t->warnings |= WARN_DRIFT;
    }
}

void figures_set_cold(result_timing *t, const op_shape *shape, stats cold)
{
    figures_set_seconds(t, cold);
    t->least_seconds = cold.least;
    t->gb_per_s = op_shape_bytes(shape) / cold.median / 1e9;
    t->gflop_per_s = op_shape_flops(shape) / cold.median / 1e9;
    if (cold.count < FEW_SAMPLES)
        t->warnings |= WARN_FEW_SAMPLES;
}

void figures_set_hot(result_timing *t, const op_shape *shape, stats hot)
{
    t->hot_seconds = figures_interval(hot);
    t->hot_gb_per_s = op_shape_bytes(shape) / hot.median / 1e9;
}

void figures_set_ratio(result_timing *t, const char *versus, stats ratio)
{
    t->versus = g_strdup(versus);
    t->ratio = figures_interval(ratio);
    t->change = change_judge(t->ratio, CHANGE_THRESHOLD);
}

void figures_set_roofline(result_timing *t, const op_shape *shape, const ceilings *best)
{
    t->bytes = (uint64_t)op_shape_bytes(shape);
    t->flops = (uint64_t)op_shape_flops(shape);
    if (t->seconds.value <= 0 || best->read_gb_per_s <= 0)
        return;
    const double least_seconds[] = {
        [CEILING_READ] = (double)t->bytes / best->read_gb_per_s / 1e9,
        [CEILING_F32] = (double)t->flops / best->f32_gflop_per_s / 1e9,
        [CEILING_DISPATCH] = best->dispatch_seconds,
    };
    for (ceiling_kind kind = CEILING_READ; kind <= CEILING_DISPATCH; kind++)
        if (least_seconds[kind] > least_seconds[t->roofline])
            t->roofline = kind;
    t->read_share = least_seconds[CEILING_READ] / t->seconds.value;
    t->roofline_share = least_seconds[t->roofline] / t->seconds.value;
    if (t->read_share > 1)
        t->warnings |= WARN_ABOVE_CEILING;
}
