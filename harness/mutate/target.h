/* A kernel on a device, with its mutants and what became of each. */
#pragma once

#include "check/cases.h"
#include "mutate/mutant.h"
#include "mutate/reasons.h"
#include "plan/devices.h"

/* Most mutants fail sooner than this, and are spared the optimiser and the sanitizer. */
enum { MUTATE_QUICK_CASES = 25 };

typedef struct {
    kernel *kernel;
    char *title;            /* OP/NAME */
    unsigned number;        /* tells it from another target with the same kernel */
    const dev_info *device; /* NULL if none runs it */
    char *refusal;          /* then why */
    char *case_id;          /* its only case, or NULL */
    GArray *steps;          /* of plan_step: the cases, cheapest first, then each shape once for the tolerance rules */
    size_t n_cases;
    GArray *trusted;    /* of uint32_t, by step: 1 if the unmutated kernel passed the gates, or the rules it passed */
    bool overreads;     /* the unmutated kernel reads past an operand, so that is no fault of a mutant */
    GArray *variants;   /* of kernel_variant */
    char id[17];        /* of the kernel, the driver and the cases */
    GPtrArray *mutants; /* of planted_mutant */
    size_t population;  /* of mechanical mutants, before any were left out */
} mutate_target;

typedef struct {
    bool settled;
    mutant_fate fate;
    char *caught_by; /* the gate, or else the status */
    char *case_id, *message;
    bool met_rules;
    uint32_t objections; /* a bit for each tolerance rule that fails it */
    const plan_job *job; /* that is running it */
} mutant_outcome;

typedef struct {
    mutate_target *target;
    mutant *mutant;
    const mutate_reason *reason; /* why it may survive, or NULL */
    mutant_outcome outcome;
} planted_mutant;

/* Copies the kernel, and takes the first device that runs it. `case_id`, if not NULL, takes the place of `cases`. */
mutate_target *mutate_target_new(const kernel *k, const device_set *devices, const case_choice *cases,
                                 const char *case_id, bool with_rules, GError **error);
void mutate_target_free(mutate_target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mutate_target, mutate_target_free)

/* Takes the mutant. */
void mutate_target_add(mutate_target *target, mutant *m, const mutate_reason *reason);

/* Takes the outcome's texts, and frees the earlier ones. */
void planted_mutant_set(planted_mutant *p, mutant_outcome outcome);

static inline plan_step *mutate_step_at(const mutate_target *target, size_t step)
{
    return &g_array_index(target->steps, plan_step, step);
}

static inline uint32_t *mutate_trust_at(const mutate_target *target, size_t step)
{
    return &g_array_index(target->trusted, uint32_t, step);
}
