/* A kernel on a device, with its mutants and the steps that each of them must get through. */
#pragma once

#include <jansson.h>

#include "check/suite.h"
#include "mutate/mutant.h"

/* A case for assay's gates, or a shape for the rival rules. */
typedef struct {
    op_case c;
    unsigned repeats;
    bool for_rivals;
    unsigned trusted; /* from the unmutated kernel's run: 1 if it passed the gates, or the rules that it passed */
} mutate_step;

typedef struct {
    kernel *kernel;
    const dev_info *device; /* NULL if none runs it */
    char *refusal;          /* then why */
    char *case_id;          /* its only case, or NULL */
    GArray *steps;          /* of mutate_step: the cases, cheapest first, then each of their shapes once */
    GArray *variants;       /* of mutate_variant */
    char id[17];            /* of the kernel, the driver and the steps */
    GPtrArray *mutants;
    size_t population; /* of mechanical mutants, before any were left out */
    json_t *results;   /* by mutant's name */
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

static inline mutate_step *mutate_step_at(const mutate_target *target, size_t index)
{
    return &g_array_index(target->steps, mutate_step, index);
}
