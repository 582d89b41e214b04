/* Turns samples into the figures of a result. */
#pragma once

#include "bench/stats.h"
#include "op/op.h"
#include "result/result.h"

interval figures_interval(stats s);

/* The time, the count of samples, and warnings of their scatter. */
void figures_set_seconds(result_timing *t, stats s);

/* The same, with the rates that follow from it. */
void figures_set_cold(result_timing *t, const op_shape *shape, stats cold);
void figures_set_hot(result_timing *t, const op_shape *shape, stats hot);
void figures_set_ratio(result_timing *t, const char *versus, stats ratio);

/* Sets the shape's bytes and flops and, if it was timed and the ceilings were measured, its share of the roofline. */
void figures_set_roofline(result_timing *t, const op_shape *shape, const ceilings *best);
