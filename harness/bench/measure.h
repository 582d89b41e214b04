/* What a benchmark's worker does. Operands stay on the device for a further task with the same case. */
#pragma once

#include "plan/task.h"

/* Measures the ceilings of a subject's device. `seconds` is what a kernel gets: with very little, they get less too. */
extern const plan_action action_ceilings;

/* Checks each subject on the operands that it would be timed on, and then in a few launches that reuse their buffers,
 * as a model's do. */
extern const plan_action action_qualify;

/* The same, and then times those that pass, in turns, for `seconds` each at most. One whose timed launches
 * turn out wrong, or impossibly fast, gets no time. */
extern const plan_action action_time;
