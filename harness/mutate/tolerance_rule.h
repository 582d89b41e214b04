/* Two common ways to test a kernel, modelled so that the same mutants can be scored under them. docs/mutation.md says
 * exactly what is modelled. */
#pragma once

#include "judge/trial.h"

enum { RULE_BACKEND_OPS, RULE_ALLCLOSE, RULE_COUNT, ALL_RULES = (1 << RULE_COUNT) - 1 };
extern const char *const tolerance_rule_names[]; /* "test-backend-ops", "allclose" */

/* A shape's inputs, uniform in [-1, 1]. Masks, tables and indices are the op's own. */
op_data *tolerance_rule_data(const op_shape *shape, uint64_t seed, GError **error);

/* Runs the subject once, and sets a bit in *objections for each rule that fails it. `expected` may be NULL. */
bool tolerance_rule_judge(const test_subject *subject, const op_data *data, const op_expected *expected,
                          unsigned *objections, GError **error);
