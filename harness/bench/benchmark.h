/* What `bench` and `tune` share: a device, its ceilings, and results on their way out. */
#pragma once

#include "bench/job_list.h"
#include "plan/run.h"
#include "report/text_table.h"
#include "result/reporter.h"

/* The longest that `time` and the timeout may be, in seconds. */
#define BENCH_LONGEST 86400.0

typedef struct {
    const char *device; /* as for devices_choose_one() */
    char **ops, **kernels, **shapes;
    const GArray *subjects; /* of test_subject, in place of the first three */
    double time;            /* the most seconds of sampling for each subject at each shape */
    uint64_t seed;
    pool_options workers; /* a negative timeout means one that suits `time`. Timing takes one worker */
    const char *csv;
} bench_options;

typedef struct {
    const bench_options *options;
    const reporter *out;
    result_document *document; /* its one device is the benchmark's */
    tuning *tuning;            /* the device's; NULL for the options' own subjects */
    job_request request;
    test_plan *plan;
    size_t shown; /* how many of the document's results have been reported */
} benchmark;

/* Start from {0}. It chooses the device, unless one is given. */
bool benchmark_start(benchmark *b, const char *command, const bench_options *options, const dev_info *device,
                     const reporter *out, GError **error);
void benchmark_clear(benchmark *b);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(benchmark, benchmark_clear)

/* Fails for NULL, which stands for the oracle. */
bool benchmark_has_device(const dev_info *device, GError **error);

/* Makes the measuring of the ceilings the plan's first job, if any of `jobs` will run on a device that has them. */
void benchmark_plan_ceilings(benchmark *b, const test_plan *jobs);

/* Gets a job's results, one for each subject. It may add jobs to the plan. */
typedef bool benchmark_taker(void *context, const plan_job *job, GPtrArray *results, GError **error);

/* Runs the plan, and leaves it empty. */
bool benchmark_run(benchmark *b, size_t workers, benchmark_taker *take, void *context, GError **error);

/* Adds results to the document. */
void benchmark_keep(benchmark *b, GPtrArray *results);

/* Reports the results that have not been. */
void benchmark_show(benchmark *b);
void benchmark_show_table(const benchmark *b, const text_table *table);

/* Reports the rest, and writes the files. */
bool benchmark_finish(benchmark *b, result_counts *counts, GError **error);
