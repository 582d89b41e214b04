/* A run's results, kept on disk as they come: memory stays flat, and a run that is cut short can be resumed. */
#pragma once

#include "result/result.h"

typedef struct check_journal check_journal;

/* A journal for tests 0 to count - 1 at `path`, or with NULL in a file that has no name. With `resume`, it keeps what
 * the file holds, which must have the same `identity`. A file that another run has open is refused. */
check_journal *check_journal_open(const char *path, const char *identity, uint64_t seed, size_t count, bool resume,
                                  GError **error);

/* The seed of the run that wrote a journal. False if there is no such journal. */
bool check_journal_seed(const char *path, uint64_t *seed);

/* A later result replaces an earlier one of the same `index`. */
bool check_journal_put(check_journal *journal, const test_result *r, GError **error);

bool check_journal_has(const check_journal *journal, size_t index);

/* NULL if that test has no result. */
test_result *check_journal_get(const check_journal *journal, size_t index);

result_stream check_journal_results(const check_journal *journal);

/* Removes the file, once its results are safe elsewhere. */
void check_journal_discard(check_journal *journal);

/* A journal with no result is discarded. */
void check_journal_close(check_journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(check_journal, check_journal_close)
