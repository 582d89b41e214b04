/* What a run of mutants comes to, as text and as a document. `targets` is an array of mutate_target. */
#pragma once

#include "mutate/target.h"
#include "result/reporter.h"

/* Lists the catalogue's faults and the survivors (with `verbose`, every mutant), then the scores, and writes the
 * document. `d` has the run and its devices. */
bool mutate_report(const GPtrArray *targets, const result_document *d, bool verbose, const reporter *out,
                   result_counts *counts, GError **error);

/* Settles the outcomes that an earlier run's document gives for the same mutants, on the same driver and cases. */
bool mutate_recall(const GPtrArray *targets, const char *path, GError **error);
