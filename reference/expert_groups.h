/* Routing that first chooses among equal groups of experts, as DeepSeek V3's does. */
#pragma once

#include "reference/search.h"

typedef struct {
    size_t n_experts, n_used, n_groups, n_groups_used;
    ref_ties ties;
} ref_expert_choice;

/* Gives the last rank to each expert outside the n_groups_used best groups. A group scores the sum of its two largest
 * keys. A kernel does not say which groups it kept, so where bounds leave several choices legal, this takes one that
 * explains the experts in `got` (NULL: none), if any does. */
void ref_drop_groups(const ref_arith *arith, const ref_expert_choice *s, const ref_value *got, ref_candidate *experts);
