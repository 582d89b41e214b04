#include "reference/expert_groups.h"

#include <glib.h>

static bool has_same_inputs(const ref_candidate *a, const ref_candidate *b)
{
    return a->inputs[0] == b->inputs[0] && a->inputs[1] == b->inputs[1];
}

/* A number that experts with the same inputs share. */
static double first_alike(const ref_candidate *experts, size_t e)
{
    size_t first = 0;
    while (first < e && !has_same_inputs(&experts[first], &experts[e]))
        first++;
    return (double)first;
}

/* Any expert that may be among a group's two best lends the score its bound. Two groups are sure to tie only if they
 * have the same two best, and no other expert may take the place of one. */
static ref_candidate score_group(const ref_arith *arith, const ref_candidate *experts, size_t start, size_t size)
{
    ref_value places[2];
    ref_top(REF_TIES_TO_LOWER, size, experts + start, 2, NULL, places);
    size_t first = start + (size_t)places[0].value, second = start + (size_t)places[1].value;
    ref_value best = experts[first].key, next = experts[second].key;
    double least = fmin(best.value - best.bound, next.value - next.bound), bound = 0;
    bool is_sure = true;
    for (size_t e = start; e < start + size; e++)
        if (experts[e].key.value + experts[e].key.bound >= least) {
            bound = fmax(bound, experts[e].key.bound);
            is_sure = is_sure && (e == first || has_same_inputs(&experts[e], &experts[second]));
        }
    best.bound = next.bound = bound;
    return (ref_candidate){.key = ref_plus(arith, best, next),
                           .inputs = {is_sure ? first_alike(experts, first) : NAN, first_alike(experts, second)}};
}

/* What keeping a group does to the claim that a kernel's experts are right. */
typedef enum { REFUTES, HARMLESS, NEEDED } fit;

/* A group is needed if the kernel took an expert from it, or from a group that it is sure to beat. Any other refutes
 * the kernel if it holds an expert that is sure to beat one of the kernel's. */
static fit fit_of(const ref_expert_choice *s, const ref_candidate *experts, const ref_candidate *groups,
                  const ref_value *got, size_t g)
{
    size_t size = s->n_experts / s->n_groups;
    fit found = HARMLESS;
    for (size_t u = 0; got && u < s->n_used; u++) {
        if (!(got[u].value >= 0 && got[u].value < (double)s->n_experts))
            continue;
        size_t chosen = (size_t)got[u].value;
        if (chosen / size == g || !ref_may_beat(s->ties, groups, chosen / size, g))
            return NEEDED;
        for (size_t e = g * size; e < (g + 1) * size; e++)
            if (!ref_may_beat(s->ties, experts, chosen, e))
                found = REFUTES;
    }
    return found;
}

/* The best group that is left, unless one that may beat it fits better. */
static size_t next_group(const ref_expert_choice *s, const ref_candidate *groups, const fit *fits, const bool *kept)
{
    size_t best = ref_leader(s->n_groups, groups, kept);
    for (size_t g = 0; g < s->n_groups; g++)
        if (!kept[g] && fits[g] > fits[best] && ref_may_lead(s->ties, s->n_groups, groups, kept, g))
            best = g;
    return best;
}

void ref_drop_groups(const ref_arith *arith, const ref_expert_choice *s, const ref_value *got, ref_candidate *experts)
{
    size_t size = s->n_experts / s->n_groups;
    g_autofree ref_candidate *groups = g_new(ref_candidate, s->n_groups);
    g_autofree fit *fits = g_new(fit, s->n_groups);
    g_autofree bool *kept = g_new0(bool, s->n_groups);
    for (size_t g = 0; g < s->n_groups; g++)
        groups[g] = score_group(arith, experts, g * size, size);
    for (size_t g = 0; g < s->n_groups; g++)
        fits[g] = fit_of(s, experts, groups, got, g);
    for (size_t count = 0; count < s->n_groups_used; count++)
        kept[next_group(s, groups, fits, kept)] = true;
    for (size_t e = 0; e < s->n_experts; e++)
        if (!kept[e / size])
            experts[e] = (ref_candidate){.key = ref_exact(-INFINITY), .inputs = {NAN}};
}
