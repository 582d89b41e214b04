/* Known failures, as lines of `test,status`. Fail, Crash and Timeout lines name one test; Skip and Flake lines hold
 * a regular expression. A test's name is document_test_name()'s. */
#pragma once

#include "report/document.h"

typedef struct check_baseline check_baseline;

check_baseline *check_baseline_new(void);
void check_baseline_free(check_baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(check_baseline, check_baseline_free)

bool check_baseline_read(check_baseline *baseline, const char *path, GError **error);

/* Reads a list with one regular expression a line, as patterns of the status "Skip" or "Flake". */
bool check_baseline_read_patterns(check_baseline *baseline, const char *path, const char *status, GError **error);

bool check_baseline_skips(const check_baseline *baseline, const json_t *result);

/* Gives a result that the baseline speaks of an `outcome`: "known", "flake", "unexpected_pass", "unexpected_skip" or
 * "unexpected_status". */
void check_baseline_judge(check_baseline *baseline, json_t *result);

/* Once all results are judged: one of status "missing" for each test that has none, unless the run, as its
 * document's `devices` and `narrowed` tell, never meant to have it. */
json_t *check_baseline_missing(const check_baseline *baseline, const json_t *document);

/* Makes the baseline expect just these results, and writes it. Comments, patterns and the tests that the run never
 * meant to have are kept. */
bool check_baseline_update(check_baseline *baseline, const json_t *document, document_results results, const char *path,
                           GError **error);
