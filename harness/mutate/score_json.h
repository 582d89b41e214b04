/* The document of a run of mutants. */
#pragma once

#include "mutate/score.h"

/* `d` has the run and its devices. */
bool mutate_write(const result_document *d, const mutation_scores *s, bool complete, const char *path, GError **error);

/* Settles the outcomes that an earlier run's document gives for the same mutants, on the same driver and cases. */
bool mutate_recall(const GPtrArray *targets, const char *path, GError **error);
