/* What a worker does with a mutant, or with the unmutated kernel. The subject's `self` is its mutate_target.
 *
 * An earlier mutant may have written over a worker's memory. So in a worker that was used before, a failure counts only
 * if the unmutated kernel then passes the same step. If it does not, the task ends as a crash. */
#pragma once

#include "plan/task.h"

/* Takes a case through the gates. */
extern const plan_action action_mutant_gates;

/* Runs a case under the sanitizer alone. */
extern const plan_action action_mutant_sanitizer;

/* Runs a shape as the tolerance rules would, and gives a result for each rule. */
extern const plan_action action_mutant_rules;

/* A skip if the mutant's optimised code is the unmutated kernel's, and else a pass. */
extern const plan_action action_mutant_differs;
