/* What changed between two documents: in time for `bench`, and in verdicts and ULP for `check`. */
#pragma once

#include "report/results.h"

/* Appends a result for each pair to those of `out`. Its `status` is "regressed" if a pass became a failure or a time
 * grew past the threshold, "skip" if there is nothing to compare, and else "pass". Its `change` is one of
 * change_names, or "broken", "fixed", "changed", "new" or "gone". `old` and `new` hold the two sides' figures. */
void comparison_make(const json_t *before, const json_t *after, double threshold, json_t *out);

/* For people, from the two documents and what comparison_make() gave. */
void comparison_write(GString *text, const json_t *before, const json_t *after, const json_t *compared, bool markdown);
