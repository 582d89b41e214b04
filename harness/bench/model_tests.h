/* A model, and the tests that time it or give the shapes of its kernels. */
#pragma once

#include "bench/job_list.h"
#include "model/setup.h"

typedef struct {
    model_setup_options setup;              /* the benchmark's options give its device and its kernels */
    const char *prompts, *decodes, *depths; /* counts of tokens, with commas; default 512, 128 and 0 */
    bool argmax;                            /* read back the likeliest token, and not the logits */
    size_t repeats;                         /* of each test; default 5 */
    const char *trace;                      /* a file for a timeline of each test */
} model_test_options;

typedef struct {
    bool decode; /* tokens come one at a time (tg128), or all together (pp512) */
    size_t tokens;
    size_t depth; /* positions in the cache beforehand */
    model_output output;
} tokens_test;

/* Start from {0}. */
typedef struct {
    model_test_options options;
    model_setup setup;
    GArray *tests;                    /* of tokens_test; NULL until it is opened */
    size_t context, at_once, deepest; /* the most that any test needs */
} model_tests;

void model_tests_clear(model_tests *m);

/* Opening the model chooses the device. It must then be planned, before any other use. */
bool model_tests_open(model_tests *m, const model_test_options *options, const bench_options *bench,
                      const reporter *out, GError **error);
bool model_tests_plan(model_tests *m, GError **error);

/* The pass that starts `done` tokens into a test. */
model_request model_tests_pass(const model_tests *m, const tokens_test *test, size_t done);

/* A job for each of the model's shapes that the request's ops leave: the kernel that the model takes, then the others.
 * With `replacing`, only those that could take its place without a change of layout or precision. */
bool model_tests_plan_kernels(model_tests *m, const job_request *request, bool replacing, test_plan *plan,
                              GError **error);

/* A job that checks each kernel at each of its shapes, the costliest first: all of a prompt's, and those of decoding's
 * first and last token and of any other kernel that comes between. Where the oracle would take minutes, the shape has
 * fewer tokens; *shortened counts those. */
bool model_tests_plan_checks(model_tests *m, const job_request *request, test_plan *plan, size_t *shortened,
                             GError **error);
