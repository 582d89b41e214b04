/* Timed runs of a kernel that prepares its weights. Each copy of the operands gets its own copy of the prepared
 * buffers, so that those are as cold as weights are, and the preparing is never timed. */
#pragma once

#include "judge/ring.h"
#include "judge/workload.h"
#include "kernel/launch.h"

/* `operands` has a ring for each operand, whose copies are alike. All the arguments must outlive the workload. */
workload *prepared_runs_new(launcher *l, const kernel *k, const op_shape *shape, const ring *const *operands,
                            GError **error);
