/* Two common ways to test a kernel, modelled so that the same mutants can be scored under them. docs/mutation.md says
 * exactly what is modelled. */
#pragma once

#include "check/trial.h"

enum { RIVAL_BACKEND_OPS, RIVAL_ALLCLOSE, RIVAL_COUNT, RIVALS_ALL = (1 << RIVAL_COUNT) - 1 };
extern const char *const rival_names[]; /* "test-backend-ops", "allclose" */

/* A shape's inputs, uniform in [-1, 1]. Masks, tables and indices are the op's own. */
op_data *rival_data(const op_shape *shape, uint64_t seed, GError **error);

/* Runs the subject once, and sets a bit in *objections for each rule that fails it. `expected` may be NULL. */
bool rival_judge(const check_subject *subject, const op_data *data, const op_expected *expected, unsigned *objections,
                 GError **error);
