/* The results of a run of mutants, for programs and for people. */
#pragma once

#include "mutate/reasons.h"
#include "mutate/target.h"

/* Appends a result to a JSON array for each of the target's mutants that has one. A mechanical mutant that survived
 * takes its fate from `reasons`, if they have it; else its `status` fails the run. */
void mutate_add_results(json_t *results, const mutate_target *target, const mutate_reasons *reasons);

/* Gives the target what an earlier run's results say of the same mutants, on the same driver and cases. */
void mutate_recall_results(mutate_target *target, const json_t *results);

/* An array with the counts for each kernel and for the catalogue, then their total if there are several. */
json_t *mutate_scores(const json_t *results);

/* Lists the catalogue's faults and the survivors (with `verbose`, every mutant), then the scores. */
void mutate_describe(GString *text, const json_t *results, const json_t *scores, bool verbose);
