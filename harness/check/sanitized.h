/* A few of a kernel's tests also run under the sanitizer. They keep their names, so a plan has the same tests with it
 * and without it. */
#pragma once

#include "plan/plan.h"

typedef enum { SANITIZE_NONE, SANITIZE_USERS, SANITIZE_ALL } sanitize_scope;

/* Each judges a case, and then sanitizes it. If it is too large for that, the first cuts it down, and the second
 * leaves a note. */
extern const plan_action action_sanitize, action_sanitize_uncut;

/* How long the sanitizer may take for one case. It must never be what makes a test time out. */
double sanitized_seconds(double timeout);

/* Gives such an action to a few small cases of a job its longest and its roundest, or to all that were `named`. */
void sanitized_choose(plan_job *job, const plan_action *action, bool named, double timeout);

/* Sanitizes the task's case, and adds what comes of that to its result. It gives up once the task's `seconds` have
 * passed since it `began`. */
void sanitized_amend(const plan_task *task, bool may_cut, gint64 began, test_result *r);

/* Whether a failure is the sanitizer's alone: the outputs do not show it. */
bool sanitized_is_finding(const test_result *failure);
