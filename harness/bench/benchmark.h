/* What `bench` and `tune` share: a device, its ceilings, and results on their way out. */
#pragma once

#include "bench/model_tests.h"
#include "report/text_table.h"

typedef struct benchmark benchmark;

/* Gets a job's results, one for each subject. It may add jobs to the plan. */
typedef bool benchmark_taker(benchmark *b, const plan_job *job, GPtrArray *results, GError **error);

struct benchmark {
    job_request request;
    const reporter *out;
    model_tests model;
    result_document *document;
    document_device *device; /* the document's only one */
    tuning *tuning;          /* the device's; NULL for the options' own subjects */
    test_plan *plan;
    size_t started; /* how many of its jobs */
    size_t shown;   /* how many of the document's results have been reported */
    benchmark_taker *take;
    void *context; /* the taker's */
};

/* Start from {0}. It opens the model, if that has a path, and chooses the device. */
bool benchmark_start(benchmark *b, const char *command, const bench_options *options, const model_test_options *model,
                     const reporter *out, GError **error);
void benchmark_clear(benchmark *b);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(benchmark, benchmark_clear)

/* Makes the measuring of the ceilings the plan's first job, if any of `jobs` will run on a device that has them. */
void benchmark_plan_ceilings(benchmark *b, const test_plan *jobs);

/* Runs the plan, and leaves it empty. */
bool benchmark_run(benchmark *b, size_t workers, benchmark_taker *take, GError **error);

/* Adds results to the document. */
void benchmark_keep(benchmark *b, GPtrArray *results);

/* Reports the results that have not been. */
void benchmark_show(benchmark *b);

/* Reports a table, and frees it. */
void benchmark_show_table(const benchmark *b, text_table *table);

/* Reports the rest, and writes the files. */
bool benchmark_finish(benchmark *b, result_counts *counts, GError **error);
