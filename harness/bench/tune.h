/* Finds each kernel's fastest settings that pass the check, and stores them. */
#pragma once

#include "bench/model_tests.h"

typedef struct {
    bench_options bench;
    model_test_options model; /* with a path, it gives the shapes */
    size_t exhaustive;        /* a kernel with at most this many variants has all of them tried */
    bool dry_run;
} tune_options;

/* True also if a signal has cut the run short (see pool_interrupted()). */
bool tune_run(const tune_options *options, const reporter *out, result_counts *counts, GError **error);
