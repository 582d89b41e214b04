/* The trial of a large case whose operands repeat (op/tiling.h). The oracle judges the first period. Each repeat of it
 * that has the same bits is right too, and the oracle judges any other. One run is enough, since smaller cases show
 * whether runs differ. */
#pragma once

#include "judge/subject.h"
#include "op/case.h"

bool tiled_trial_applies(const op_case *c);

/* A failure tells which repeat was wrong, and not which elements. */
bool tiled_trial_run(const test_subject *subject, const op_case *c, uint32_t poison, test_verdict *verdict,
                     GError **error);

/* The host memory that it takes. */
double tiled_trial_footprint(const op_shape *shape);
