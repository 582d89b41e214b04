/* A kernel on a device, with its mutants and what became of each. */
#pragma once

#include "check/suite.h"
#include "mutate/mutant.h"
#include "plan/plan.h"

typedef enum {
    FATE_CAUGHT,
    FATE_EQUIVALENT,
    FATE_UNSEEN,
    FATE_UNREACHED,
    FATE_SURVIVED,
    FATE_INVALID,
    FATE_SKIPPED,
    FATE_COUNT,
} mutant_fate;
extern const char *const fate_names[];

typedef struct {
    bool settled;
    mutant_fate fate;
    char *caught_by; /* the gate, or else the status */
    char *case_id, *message;
    bool met_rules;
    uint32_t objections; /* a bit for each tolerance rule that fails it */
    const plan_job *job; /* that is running it */
} mutant_outcome;

void mutant_outcome_clear(mutant_outcome *outcome);

typedef struct {
    kernel *kernel;
    const dev_info *device; /* NULL if none runs it */
    char *refusal;          /* then why */
    char *case_id;          /* its only case, or NULL */
    GArray *cases;          /* of plan_step, the cheapest first */
    GArray *shapes;         /* of op_case: each of those shapes once, for the tolerance rules */
    GArray *variants;       /* of kernel_variant */
    char id[17];            /* of the kernel, the driver and the cases */
    GPtrArray *mutants;
    GArray *outcomes;  /* of mutant_outcome, by mutant */
    size_t population; /* of mechanical mutants, before any were left out */

    /* The run's own. */
    GArray *steps;   /* of plan_step */
    GArray *trusted; /* of uint32_t, by step: 1 if the unmutated kernel passed the gates, or the rules that it passed */
} mutate_target;

typedef struct {
    const check_suite *suite;
    const dev_info *devices; /* the first that runs the kernel is taken */
    size_t n_devices;
    uint64_t seed;
} mutate_request;

/* Copies the kernel. `case_id`, if not NULL, takes the place of the suite. It has no mutant yet. */
mutate_target *mutate_target_new(const mutate_request *request, const kernel *k, const char *case_id, GError **error);
void mutate_target_free(mutate_target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mutate_target, mutate_target_free)

/* Takes the mutant. */
void mutate_target_add(mutate_target *target, mutant *m);

static inline mutant_outcome *mutate_outcome_at(const mutate_target *target, size_t index)
{
    return &g_array_index(target->outcomes, mutant_outcome, index);
}

static inline uint32_t *mutate_trust_at(const mutate_target *target, size_t step)
{
    return &g_array_index(target->trusted, uint32_t, step);
}
