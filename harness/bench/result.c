#include "bench/result.h"

#include <math.h>

#include "op/shape.h"

static const double WIDE_INTERVAL = 0.02, HIGH_NOISE = 0.1, LARGE_DRIFT = 0.03;
enum { FEW_SAMPLES = 6 };

static void set_real(json_t *result, const char *name, double value)
{
    json_object_set_new(result, name, json_real(value));
}

static void warn(json_t *result, const char *warning)
{
    if (!json_object_get(result, "warnings"))
        json_object_set_new(result, "warnings", json_array());
    json_array_append_new(json_object_get(result, "warnings"), json_string(warning));
}

void result_set_interval(json_t *result, const char *name, const stats *s)
{
    g_autofree char *low = g_strconcat(name, "_low", NULL);
    g_autofree char *high = g_strconcat(name, "_high", NULL);
    set_real(result, name, s->median);
    set_real(result, low, s->low);
    set_real(result, high, s->high);
}

void result_warn_of_samples(json_t *result, const stats *s)
{
    json_object_set_new(result, "samples", json_integer((json_int_t)s->count));
    set_real(result, "noise", s->noise);

    if (stats_uncertainty(s) > WIDE_INTERVAL || s->noise > HIGH_NOISE)
        warn(result, "noisy");
    if (fabs(s->drift) > LARGE_DRIFT) {
        set_real(result, "drift", s->drift);
        warn(result, "drift");
    }
}

static void set_roofline(json_t *result, double bytes, double flops, double seconds, const ceilings *best)
{
    const struct {
        const char *name;
        double seconds;
    } limits[] = {{"read", bytes / best->read}, {"f32", flops / best->flops}, {"dispatch", best->dispatch}};
    size_t tightest = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].seconds > limits[tightest].seconds)
            tightest = i;
    set_real(result, "read_share", limits[0].seconds / seconds);
    set_real(result, "roofline_share", limits[tightest].seconds / seconds);
    json_object_set_new(result, "roofline", json_string(limits[tightest].name));
    if (limits[0].seconds > seconds)
        warn(result, "above the read ceiling");
}

void result_set_cold(json_t *result, const op_shape *shape, const stats *cold, const ceilings *best)
{
    double bytes = op_shape_bytes(shape), flops = op_shape_flops(shape);
    result_set_interval(result, "seconds", cold);
    set_real(result, "seconds_least", cold->least);
    set_real(result, "gb_per_s", bytes / cold->median / 1e9);
    set_real(result, "gflop_per_s", flops / cold->median / 1e9);
    if (cold->count < FEW_SAMPLES)
        warn(result, "few samples");
    result_warn_of_samples(result, cold);
    if (best->read > 0)
        set_roofline(result, bytes, flops, cold->median, best);
}

void result_set_hot(json_t *result, const op_shape *shape, const stats *hot)
{
    result_set_interval(result, "hot_seconds", hot);
    set_real(result, "hot_gb_per_s", op_shape_bytes(shape) / hot->median / 1e9);
}
