/* A model's tokens a second, by the tests that llama-bench defines: random tokens, the wall clock, and a result read
 * back from the device after each request. */
#pragma once

#include "bench/benchmark.h"

/* Checks the kernels of the benchmark's model, and then times its tests. */
bool tokens_run(benchmark *b, GError **error);
