/* The random operands that a shape is timed on, and the check that a kernel must pass on them first.
 *
 * The oracle is scalar, and would take minutes on a large product. Where an op falls into independent slices and is
 * that large, its operands repeat after a prime number of slices, and the oracle computes one period. The kernel still
 * runs at the whole shape, and every output is judged. */
#pragma once

#include "judge/trial.h"

typedef struct {
    op_case origin;
    op_data *data;
    size_t period;       /* in slices of the op's `split`; 0 if nothing repeats */
    op_data *one_period; /* NULL if nothing does */
    op_expected *expected;
    op_contract expected_of; /* its `where` is not kept */
} periodic_case;

/* What the oracle is left to do for a shape, in op_shape_work()'s units. */
double periodic_case_work(const op_shape *shape);

periodic_case *periodic_case_new(const op_case *c, GError **error);
void periodic_case_free(periodic_case *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(periodic_case, periodic_case_free)

/* As trial_run(). The oracle runs again only for a subject that declares other roundings than the last. */
bool periodic_case_check(periodic_case *p, const test_subject *subject, test_verdict *verdict, GError **error);
