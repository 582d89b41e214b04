/* A check, from its options to its report: it runs the plan, reruns each failure, and looks into each subject's first.
 * `assay check` and the library both call it. */
#pragma once

#include "check/conclusion.h"
#include "check/sanitized.h"
#include "check/suite.h"
#include "plan/devices.h"
#include "plan/pool.h"

typedef struct {
    /* The subjects: those that `ops` and `kernels` name, among these on `host`, or else manifests on `devices`. */
    const GArray *subjects;
    document_device host;
    const device_set *devices;
    char **ops, **kernels;

    /* The cases. At most one of the last three is set. */
    const check_suite *suite;
    size_t cases; /* for each subject; 0: as the suite says */
    uint64_t seed;
    const char *shape;
    char **case_ids;
    const char *replay; /* a repro's folder, which also gives the kernel unless one is named */

    pool_options workers; /* a negative timeout means the suite's */
    document_shard shard;
    bool resume;
    bool no_shrink;
    bool strict; /* an edge that would give a warning fails */
    sanitize_scope sanitize;
    const char *repro; /* a folder for the first failures */
    conclusion_options conclusion;
} check_options;

/* True also if a signal has cut the run short (see pool_interrupted()). */
bool check_run(const check_options *options, const reporter *out, result_counts *counts, GError **error);

/* If the options resume a run, gives them its seed, and returns true. A random seed must not be drawn again. */
bool check_resume_seed(check_options *options, const reporter *out);

/* Reads I/N. */
bool check_read_shard(const char *text, document_shard *shard, GError **error);

/* Where a run keeps its results as they come, so that it can be resumed: beside its JSON or JUnit file. NULL if it has
 * no such file, or runs in this process, where no signal ends it in good order. */
char *check_journal_path(const check_options *options, const reporter *out);
