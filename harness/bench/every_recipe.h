/* What a tuning's winner must pass. The values that it was timed on are tame, and a setting may win by counting on
 * that. */
#pragma once

#include "plan/task.h"

/* Checks one subject at the case's shape with each of the op's other recipes. A failure's result is that of the case
 * that failed. A pass names the recipes that could not be judged. */
extern const plan_action action_every_recipe;
