/* What a worker does: takes one mutant through one step. A task has
 *   target, step, mutant   indices; with no mutant it is the unmutated kernel
 *   control                after a failure, see whether the unmutated kernel still passes in this process
 *   compare                after a pass, see whether the optimised code is the unmutated kernel's
 * and a reply has `status`, and where they apply `gate`, `message`, `objections`, `tainted` and `same_code`. The status
 * is a verdict's, or "invalid" if the source is refused. */
#pragma once

#include "mutate/target.h"

typedef struct mutate_worker mutate_worker;

/* Loads no driver until its first task. `targets` is an array of mutate_target. */
mutate_worker *mutate_worker_new(const GPtrArray *targets);
void mutate_worker_free(mutate_worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mutate_worker, mutate_worker_free)

json_t *mutate_worker_do(mutate_worker *worker, const json_t *task);
