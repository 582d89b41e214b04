/* Times subjects that pass their check, or a whole model. `assay bench` and the library both call it. */
#pragma once

#include "bench/model_tests.h"

#define BENCH_TIME 0.5

/* `model` may have no path. True also if a signal has cut the run short (see pool_interrupted()). */
bool bench_run(const bench_options *options, const model_test_options *model, const reporter *out,
               result_counts *counts, GError **error);
