/* Runs a plan's tests in workers, reruns the failures, and looks into the first of each kernel. */
#pragma once

#include "check/baseline.h"
#include "check/journal.h"
#include "check/worker.h"

typedef struct {
    check_worker worker;    /* with the plan and the timeout */
    check_journal *journal; /* gets the results; a test that it has is not run */
    check_baseline *baseline;
    unsigned jobs;
    size_t shard, shards; /* from 0; no shards means one */
    bool shrink;
    const char *repro;  /* a folder, or NULL */
    const char *replay; /* the command that replays a failure, if that is not `assay check --case` */
    /* Optional: told of each result, and whether it is its kernel's first failure. */
    void (*progress)(void *context, const json_t *result, bool first_failure, size_t done, size_t total);
    void *context;
} check_run_params;

/* True also if it was interrupted (pool_interrupted()). */
bool check_run(const check_run_params *params, GError **error);

/* For run.c: shrinks the failure at `index`, writes its repro into `folder` unless that is NULL, and puts what it
 * found into the journal. */
bool check_investigate(const check_run_params *params, const check_lane *lane, size_t index, const char *folder,
                       GError **error);
