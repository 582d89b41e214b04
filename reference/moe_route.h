#pragma once

#include "reference/search.h"

typedef struct {
    size_t n_experts, n_used;
    size_t n_groups, n_groups_used; /* see expert_groups.h */
    bool sigmoid, renormalize;
    double sum_eps, sum_floor; /* renormalising divides by max(sum + sum_eps, sum_floor) */
    double scale;              /* multiplies the weights at the end */
    ref_ties ties;
} ref_route_shape;

/* For one token: the experts with the largest share plus bias, and their shares, where a share is the softmax or the
 * sigmoid of a score. `bias` may be NULL, and `got` is as in search.h. A score of minus infinity has no share. With one
 * that is NaN or plus infinity, any distinct experts and any weights are right. So are any weights where the chosen
 * shares may all underflow. */
void ref_moe_route(const ref_arith *arith, const ref_route_shape *s, const ref_value *scores, const ref_value *bias,
                   const ref_value *got, ref_value *ids, ref_value *weight);
