/* Checks and times kernels on one open device, in this process. */
#pragma once

#include "bench/ceiling.h"
#include "kernel/launch.h"

typedef struct {
    uint64_t seed;
    double time;     /* the most seconds of sampling for each kernel at each shape */
    bool check_only; /* nothing is timed */
    bool cold_only;  /* no hot figure and no yardstick */
    bool forgiving;  /* a kernel that does not compile is a skip, not an error */
    ceilings ceilings;
} rig_options;

typedef struct rig rig;

/* The launcher must outlive it. */
rig *rig_new(launcher *l);
void rig_free(rig *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rig, rig_free)

bool rig_measure_ceilings(rig *r, rig_options *options, GError **error);

/* A result with the fields that every one has, and no status yet. */
json_t *rig_result(const op_shape *shape, uint64_t seed, const kernel *k, const dev_info *device);

/* An array with a result for each kernel, in order. Those that pass their check at the shape are timed in turns. The
 * operands stay on the device for a further call with the same shape. Fails with ERROR_INPUT for a kernel that is
 * malformed, and with ERROR_DEVICE if the driver fails, after which the device is of no more use. */
json_t *rig_measure(rig *r, const op_shape *shape, const GPtrArray *kernels, const rig_options *options,
                    GError **error);
