/* What changed between two documents: in time for `bench`, and in verdicts and ULP for `check`. */
#pragma once

#include "report/pairing.h"
#include "result/document.h"

typedef struct {
    pairing pair;
    result_change change;
    bool regressed; /* a pass became a failure, or a time grew past the threshold */
    bool skipped;   /* there is nothing to compare */
    interval ratio;
    bool of_cpu_time;
} compared_pair;

typedef struct {
    result_document *before, *after;
    GArray *pairs;        /* of compared_pair */
    result_counts counts; /* a regression is a failure */
} comparison;

/* Reads two documents. Ones of different kinds are ERROR_INPUT. */
comparison *comparison_new(const char *old_path, const char *new_path, double threshold, GError **error);
void comparison_free(comparison *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(comparison, comparison_free)

bool comparison_write_json(const comparison *c, const char *command_line, const char *path, GError **error);
