/* Checks a plan's kernels at the model's own shapes, before the model runs on them. A failure is ERROR_WRONG, with
 * the command that replays it. `uses` is an array of model_use. */
#pragma once

#include "model/session.h"

/* Adds the uses of decoding at a spread of positions, from `first` to the end of the context. */
bool model_sample_decode(model_plan *plan, size_t first, model_output output, GArray *uses, GError **error);

typedef struct {
    size_t passed; /* shapes */
    size_t left;   /* too costly, or beyond judging */
} model_precheck;

/* Takes each replacement through all gates at each of its shapes, in a worker process, so that a crash or a hang is
 * a verdict too. The caller must not have loaded a driver yet. */
bool model_check_replacements(const dev_info *device, const GArray *uses, model_precheck *done, GError **error);

/* Gives the other kernels one case at each shape, from the cheapest up, for a fraction of a second in all. */
bool model_check_builtins(launcher *l, const GArray *uses, model_precheck *done, GError **error);
