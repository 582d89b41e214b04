/* Timings as the fields of a JSON result. */
#pragma once

#include "bench/ceiling.h"
#include "op/op.h"

/* Sets NAME, NAME_low and NAME_high. */
void result_set_interval(json_t *result, const char *name, const stats *s);

/* The cold time, the rates that follow from it, its share of the roofline, and warnings. */
void result_set_cold(json_t *result, const op_shape *shape, const stats *cold, const ceilings *best);

void result_set_hot(json_t *result, const op_shape *shape, const stats *hot);

/* `warnings` for the samples alone. */
void result_warn_of_samples(json_t *result, const stats *s);
