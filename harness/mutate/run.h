/* Takes mutants through their targets' cases, and then through the tolerance rules. A worker serves one mutant after
 * another. If it dies or hangs on a later one, that mutant starts again in a new process, whose word is final. */
#pragma once

#include "mutate/target.h"
#include "plan/pool.h"
#include "result/reporter.h"

/* Settles each outcome of an array of mutate_target that is not yet settled. Fails with ERROR_WRONG if an unmutated
 * kernel does not pass. True also if a signal has cut the run short (see pool_interrupted()). */
bool mutate_run_targets(const GPtrArray *targets, pool_options workers, const reporter *out, GError **error);
