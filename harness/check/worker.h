/* What a check's worker does. A task names a lane and a case, and is one of:
 *   a test    the reply is the verdict's JSON
 *   "shrink"  the reply has `shrunk`, the smallest failing case's result, and maybe `condition`
 *   "repro"   a test that also writes the case into that folder
 * A reply with `error` means that the user's input is at fault, or with `missing` that a library is. */
#pragma once

#include "check/plan.h"
#include "judge/trial.h"

typedef struct {
    const check_plan *plan;
    const op_data *data;     /* optional: the operands, in place of a case's own, */
    const op_recipe *recipe; /* and the recipe that made them, if any */
    double timeout;
    launcher *launcher; /* opened by the first task */
} check_worker;

json_t *check_task(const check_plan *plan, const check_lane *lane, const op_case *c);

json_t *check_worker_do(check_worker *worker, const json_t *task);
void check_worker_leave(check_worker *worker);

/* Shrinks in this process, and gives `shrunk` and `condition` as a worker would. */
json_t *check_shrink_subject(const test_subject *subject, op_case c, double seconds);
