#include "reference/moe_route.h"

#include <glib.h>

#include "reference/elementwise.h"
#include "reference/expert_groups.h"
#include "reference/softmax.h"

/* False if a score is NaN or plus infinity, or if none is finite. */
static bool find_shares(const ref_arith *arith, const ref_route_shape *s, const ref_value *scores, ref_value *shares)
{
    bool any_finite = false;
    for (size_t e = 0; e < s->n_experts; e++) {
        if (!(scores[e].value < INFINITY))
            return false;
        any_finite = any_finite || isfinite(scores[e].value);
    }
    if (!any_finite)
        return false;
    if (!s->sigmoid)
        ref_softmax(arith, &(ref_softmax_form){.scale = 1}, s->n_experts, scores, NULL, shares);
    else
        for (size_t e = 0; e < s->n_experts; e++)
            shares[e] = isinf(scores[e].value) ? (ref_value){.bound = REF_UNDERFLOW} : ref_sigmoid(arith, scores[e]);
    return true;
}

static ref_value divisor_of(const ref_arith *arith, const ref_route_shape *s, ref_value sum)
{
    if (s->sum_eps > 0)
        sum = ref_plus(arith, sum, ref_exact(s->sum_eps));
    if (sum.value < s->sum_floor)
        return (ref_value){.value = s->sum_floor, .bound = fmax(ref_reach(sum) - s->sum_floor, 0)};
    return sum;
}

void ref_moe_route(const ref_arith *arith, const ref_route_shape *s, const ref_value *scores, const ref_value *bias,
                   const ref_value *got, ref_value *ids, ref_value *weight)
{
    g_autofree ref_value *shares = g_new0(ref_value, s->n_experts);
    g_autofree ref_candidate *candidates = g_new(ref_candidate, s->n_experts);
    bool finite = find_shares(arith, s, scores, shares);
    for (size_t e = 0; e < s->n_experts; e++)
        if (!finite)
            candidates[e] = REF_ANY_RANK;
        else if (bias)
            candidates[e] =
                (ref_candidate){.key = ref_plus(arith, shares[e], bias[e]), .inputs = {scores[e].value, bias[e].value}};
        else
            candidates[e] = (ref_candidate){.key = shares[e], .inputs = {scores[e].value}};
    ref_expert_choice choice = {.n_experts = s->n_experts,
                                .n_used = s->n_used,
                                .n_groups = s->n_groups,
                                .n_groups_used = s->n_groups_used,
                                .ties = s->ties};
    if (finite && s->n_groups_used < s->n_groups)
        ref_drop_groups(arith, &choice, got, candidates);
    ref_top(s->ties, s->n_experts, candidates, s->n_used, got, ids);

    ref_sum chosen = {0};
    for (size_t u = 0; u < s->n_used; u++) {
        weight[u] = finite ? shares[(size_t)ids[u].value] : (ref_value){.bound = INFINITY};
        ref_add(&chosen, weight[u]);
    }
    ref_value divisor = divisor_of(arith, s, ref_total(arith, chosen));
    for (size_t u = 0; s->scale != 1 && u < s->n_used; u++)
        weight[u] = ref_times(arith, weight[u], ref_exact(s->scale));
    for (size_t u = 0; s->renormalize && u < s->n_used; u++)
        weight[u] = divisor.value > 0 ? ref_over(arith, weight[u], divisor) : (ref_value){.bound = INFINITY};
}
