/* The random operands that a shape is timed on, and the check that a kernel must pass on them first.
 *
 * The oracle would take minutes on a large product, so the operands of such a shape repeat (op/tiling.h). The kernel
 * still runs at the whole shape, and every output is judged. */
#pragma once

#include "judge/guarded_operands.h"
#include "judge/trial.h"

typedef struct periodic_case {
    op_case origin;
    op_data *data;
    size_t period;       /* in slices of the op's `split`; 0 if nothing repeats */
    op_data *one_period; /* NULL if nothing does */
    op_expected *expected;
    op_contract expected_of; /* its `where` is not kept */
    struct periodic_case *other;
} periodic_case;

/* What the oracle is left to do for a shape, in op_shape_work()'s units. */
double periodic_case_work(const op_shape *shape);

periodic_case *periodic_case_new(const op_case *c, GError **error);
void periodic_case_free(periodic_case *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(periodic_case, periodic_case_free)

/* As trial_run(). The oracle runs again only for a subject that declares other roundings than the last. `digest`
 * gets that of its outputs. */
bool periodic_case_check(periodic_case *p, const test_subject *subject, test_verdict *verdict, uint64_t *digest,
                         GError **error);

/* As trial_run_case(), on a case's shape and seed with another recipe. */
bool periodic_case_try_recipe(const op_case *c, int recipe, const test_subject *subject, test_verdict *verdict,
                              GError **error);

/* Takes outputs through the bound gate, and with `by_recipe` through the others that look at values. */
bool periodic_case_judge(periodic_case *p, const test_subject *subject, const dense_outputs *out, bool by_recipe,
                         test_verdict *verdict, GError **error);

/* Whether that takes little time beside a timing. */
bool periodic_case_is_cheap(const periodic_case *p);

/* The same case with other values, which `p` keeps. */
periodic_case *periodic_case_other(periodic_case *p, GError **error);
