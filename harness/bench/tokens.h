/* A model's tokens a second, by the tests that llama-bench defines: random tokens, the wall clock, and a result read
 * back from the device after each request. */
#pragma once

#include "bench/job_list.h"
#include "model/session.h"

typedef struct {
    bool decode; /* tokens come one at a time (tg128), or all together (pp512) */
    size_t tokens;
    size_t depth; /* positions in the cache beforehand */
    model_output output;
} tokens_test;

/* "pp512", "tg128@4096". */
char *tokens_test_name(const tokens_test *test);

/* Adds to an array of model_use those of a test: all of a prompt's, and those of decoding's first and last token and
 * of any other kernel that comes between. With `last_only`, those of its last request alone. */
bool tokens_test_uses(model_plan *plan, const tokens_test *test, bool last_only, GArray *uses, GError **error);

/* Plans a job that checks each use, the costliest first. Where the oracle would take minutes, the shape has fewer
 * tokens; it returns how many those are. */
size_t tokens_plan_checks(const GArray *uses, const job_request *request, test_plan *plan);

typedef struct {
    model_plan *plan;
    model_session *session;
    size_t vocab;
    size_t repeats;
    uint64_t seed;
    ceilings ceilings;
    bool profile;
    json_t *trace; /* NULL, or an array that gets each profile as trace events */
} tokens_run;

/* Warms a test up, times it, and sets the figures of a result. The cache must be filled to the test's depth. */
bool tokens_measure(const tokens_run *run, const tokens_test *test, test_result *r, GError **error);
