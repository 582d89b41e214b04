/* What a run of mutants comes to: a row for each mutant, and scores. */
#pragma once

#include "mutate/reasons.h"
#include "mutate/target.h"
#include "mutate/tolerance_rule.h"

typedef struct {
    const mutate_target *target;
    const mutant *mutant;
    const mutant_outcome *outcome;
    mutant_fate fate;    /* a mechanical mutant that survived takes its fate from a reason, if it has one */
    const char *reason;  /* that one */
    const char *refuted; /* a reason that calls it equivalent, though it was caught */
    bool escaped;        /* it fails the run */
    bool skipped;
} mutant_row;

enum { MOST_CATCHERS = 8 };

/* Of one kernel, of the catalogue, or of all. */
typedef struct {
    char *title;
    size_t fates[FATE_COUNT];
    size_t mutants;    /* that ran */
    size_t population; /* of a kernel's mechanical mutants, before any were left out */
    struct {
        const char *name; /* NULL ends them */
        size_t count;
    } caught_by[MOST_CATCHERS + 1];
    size_t objections[RULE_COUNT];
} mutation_score;

typedef struct {
    GArray *rows;   /* of mutant_row: those that are settled */
    GArray *scores; /* of mutation_score; the last is the total if there are several */
    result_counts counts;
} mutation_scores;

/* The targets and the reasons must outlive the scores. */
mutation_scores mutate_score(const GPtrArray *targets, const mutate_reasons *reasons);
void mutation_scores_clear(mutation_scores *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mutation_scores, mutation_scores_clear)

/* Lists the catalogue's faults and the survivors (with `verbose`, every mutant), then the scores. */
char *mutate_describe(const mutation_scores *s, bool verbose);
