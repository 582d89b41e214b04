/* Ops whose results are places in a row. Where bounds leave several results legal, `got` (NULL: none) is what a kernel
 * wrote, and is taken if it is one of them. */
#pragma once

#include "reference/bound.h"

typedef struct {
    ref_value key;
    double inputs[2]; /* what the key was worked out from: equal inputs give a kernel equal keys, whatever the bound */
} ref_candidate;

/* A candidate that a kernel may put anywhere. */
#define REF_ANY_RANK ((ref_candidate){.key = {.bound = INFINITY}, .inputs = {NAN}})

/* Which of equal keys a kernel may put first. Alone, the oracle takes the lower index. */
typedef enum { REF_TIES_TO_LOWER, REF_TIES_TO_ANY } ref_ties;

/* Whether a kernel may put candidate i before candidate j, and whether before all that are not `taken`. */
bool ref_may_beat(ref_ties ties, const ref_candidate *candidates, size_t i, size_t j);
bool ref_may_lead(ref_ties ties, size_t n, const ref_candidate *candidates, const bool *taken, size_t i);

/* The first of the largest keys that are not `taken`. */
size_t ref_leader(size_t n, const ref_candidate *candidates, const bool *taken);

/* The places of the `count` largest keys, largest first. */
void ref_top(ref_ties ties, size_t n, const ref_candidate *candidates, size_t count, const ref_value *got,
             ref_value *places);

/* A row's values as candidates, for g_free(). With a NaN in the row, each may have any rank. */
ref_candidate *ref_candidates_of(size_t n, const ref_value *x);

/* With a NaN in the row, any place is right. */
ref_value ref_argmax(ref_ties ties, size_t n, const ref_value *x, const ref_value *got);

typedef struct {
    bool by_magnitude, descending;
} ref_sort_order;

/* y[i] = x[index[i]], in order. Ties may come in any order; alone, the oracle puts the lower index first. */
void ref_sort(ref_sort_order order, size_t n, const ref_value *x, const ref_value *got, ref_value *y, ref_value *index);

/* How many values are NaN, and the place of the first, or -1. */
void ref_nan_scan(size_t n, const ref_value *x, ref_value *count, ref_value *first);
