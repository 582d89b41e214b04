/* What --op, --kernel and --shape come to: the jobs of a benchmark. Loads no driver. */
#pragma once

#include "bench/runner.h"
#include "kernel/tuning.h"

typedef struct {
    const dev_info *device;
    /* NULL-ended, or NULL. Without ops: those of the kernels, or the five core ops; a shape then keeps only the ops
     * that have its variables. A shape may be a sweep, and takes what it omits from the op's first default shape. */
    char **ops, **kernels, **shapes;
    bool all_kernels;     /* without `kernels`: every built-in one that takes a shape, not just the preferred one */
    const tuning *tuning; /* optional: settings for the kernels that are given none */
} agenda;

/* Adds bench_job to a queue. Fails with ERROR_INPUT, or with ERROR_UNSUPPORTED if no kernel is for the device. */
bool agenda_fill(const agenda *a, GQueue *jobs, GError **error);

/* One job, with the kernels that the agenda means for a shape. NULL, with no error, if there are none. */
bench_job *agenda_job(const agenda *a, const op_shape *shape, GError **error);
