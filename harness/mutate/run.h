/* Takes mutants through their targets' steps, in workers.
 *
 * A worker serves one mutant after another, so an earlier one may have written over its memory. A failure there
 * counts only if the unmutated kernel then passes the same step in the same process. If that does not pass, or the
 * worker dies or hangs, the mutant starts again in a fresh process, whose word is final. */
#pragma once

#include "mutate/target.h"

typedef struct {
    GPtrArray *targets; /* of mutate_target */
    unsigned jobs;
    double timeout; /* for one step */
    /* Optional: told after each step of an unmutated kernel, and after each mutant. */
    void (*progress)(const mutate_target *target, bool unmutated, size_t done, size_t total);
} mutate_params;

/* Runs the mutants that have no entry in their target's `results`, and gives them one. It has `fate` ("caught",
 * "survived", "equivalent", "invalid" or "skipped"), and where they apply `caught_by`, `case`, `message` and `rules`.
 * Fails with ERROR_WRONG if an unmutated kernel does not pass. True also if it was interrupted (pool_interrupted()). */
bool mutate_run(const mutate_params *params, GError **error);
