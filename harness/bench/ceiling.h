/* Measures what a device can do at best, with programs of the harness's own. */
#pragma once

#include "bench/sampler.h"
#include "result/result.h"

/* The programs, and the memory that they read. */
typedef struct ceiling_meter ceiling_meter;

ceiling_meter *ceiling_meter_new(dev_device *device, GError **error);
void ceiling_meter_free(ceiling_meter *m);

/* Each ceiling is the best sample of the best variant, so that no kernel passes it by luck. `time` is what a kernel
 * gets for its samples: with very little, the ceilings get less too. */
bool ceiling_meter_measure(ceiling_meter *m, double time, ceilings *best, GError **error);

/* Work that touches COLD_BYTES or more. The meter keeps it. */
workload *ceiling_meter_flush(const ceiling_meter *m);

/* Fixed arithmetic, to be sampled in turns with kernels: its time tells how fast the device was at that moment. */
series ceiling_meter_yardstick(const ceiling_meter *m);
