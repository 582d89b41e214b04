/* Checks a plan's kernels at the model's own shapes, before the model runs on them. A failure is ERROR_WRONG, with
 * the command that replays it; a note counts the shapes that passed. `uses` is an array of model_use. */
#pragma once

#include "kernel/launch.h"
#include "model/plan.h"
#include "result/reporter.h"

/* Takes each replacement through all gates at each of its shapes, in a worker process, so that a crash or a hang is
 * a verdict too. The caller must not have loaded a driver yet. */
bool model_check_replacements(const dev_info *device, const GArray *uses, const reporter *out, GError **error);

/* Gives the other kernels one case at each shape, from the cheapest up, for a fraction of a second in all. */
bool model_check_builtins(launcher *l, const GArray *uses, const reporter *out, GError **error);
