/* Runs benchmarks one after another in a worker process, so that a kernel's crash or hang is its result. The caller
 * must not have loaded a driver. */
#pragma once

#include "bench/rig.h"

/* Kernels to check, and to time in turns, at one shape. */
typedef struct {
    op_shape shape;
    GPtrArray *kernels; /* never empty */
    bool forgiving;     /* as in rig_options */
    char *skip;         /* if set, nothing runs, and this is why */
    uint64_t loose;     /* for a tuning: see tuning_record() */
} bench_job;

/* A job with no kernel yet. It frees those that it gets. */
bench_job *bench_job_new(const op_shape *shape);
void bench_job_free(bench_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bench_job, bench_job_free)

typedef struct {
    const dev_info *device;
    rig_options options; /* its ceilings are measured first */
    unsigned workers;    /* for jobs that only check, which then end in any order; default 1 */
    double timeout;      /* seconds for one job */
    GQueue *jobs;        /* of bench_job, which are taken and freed; `done` may add more */

    void *context;
    void (*starting)(void *context, const bench_job *job); /* NULL stands for the ceilings */
    void (*measured)(void *context, const ceilings *best);
    bool (*done)(void *context, const bench_job *job, json_t *results, GError **error);
} bench_runner;

/* Returns when no job is left, or on a signal (see pool_interrupted()). */
bool bench_run(const bench_runner *runner, GError **error);
