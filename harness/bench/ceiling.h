/* What a device can do at best, measured by programs of the harness's own. */
#pragma once

#include <jansson.h>

#include "bench/sampler.h"

/* Each is the best sample of the best variant, so that no kernel passes it by luck. */
typedef struct {
    double read;     /* bytes a second, from memory that no cache holds */
    double flops;    /* of f32 fused multiply-adds on the general units; matrix and dot-product units can do more */
    double dispatch; /* seconds for an empty dispatch that waits for the one before */
} ceilings;

/* The programs, and the memory that they read. */
typedef struct gauge gauge;

gauge *gauge_new(dev_device *device, GError **error);
void gauge_free(gauge *g);

/* `time` is what a kernel gets for its samples: with very little, the ceilings get less too. */
bool gauge_measure(gauge *g, double time, ceilings *best, GError **error);

/* A list that touches COLD_BYTES or more. The gauge keeps it. */
dev_list *gauge_flush(const gauge *g);

/* Fixed arithmetic, to be sampled in turns with kernels: its time tells how fast the device was at that moment. */
series gauge_yardstick(const gauge *g);

json_t *ceilings_json(const ceilings *best);
ceilings ceilings_from_json(const json_t *json);
