/* A model, and the tests that time it or give the shapes of its kernels. */
#pragma once

#include "bench/benchmark.h"
#include "model/setup.h"

typedef struct {
    model_setup_options setup;              /* the benchmark's options give its device and its kernels */
    const char *prompts, *decodes, *depths; /* counts of tokens, with commas; default 512, 128 and 0 */
    bool argmax;                            /* read back the likeliest token, and not the logits */
    size_t repeats;                         /* of each test; default 5 */
    const char *trace;                      /* a file for a timeline of each test */
} model_test_options;

/* Start from {0}. */
typedef struct {
    model_test_options options;
    model_setup model;
    GArray *tests; /* of tokens_test */
} model_tests;

void model_tests_clear(model_tests *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(model_tests, model_tests_clear)

/* Opens and plans the model, and so chooses the device. */
bool model_tests_open(model_tests *m, const model_test_options *options, const bench_options *bench,
                      const reporter *out, GError **error);

/* A job for each of the model's shapes that the request's ops leave: the kernel that the model takes, then the others.
 * With `replacing`, only those that could take its place without a change of layout or precision. */
bool model_tests_plan_kernels(model_tests *m, const job_request *request, bool replacing, test_plan *plan,
                              GError **error);

/* Checks the kernels, then times the tests. */
bool model_tests_run(model_tests *m, benchmark *b, GError **error);
