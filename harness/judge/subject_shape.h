/* Completes a shape of which the user gave a part, so that a subject takes it, and tells which shapes are too slow. */
#pragma once

#include "judge/subject.h"
#include "op/pick.h"

/* op_pick_shape(), and op_bend_shape(), for all of the subject's `where`. A contract lacks the conditions that name a
 * tunable or a limit of the device. The picker's own contract is not used. */
bool subject_pick_shape(const test_subject *s, const op_picker *picker, rng *r, op_shape *shape);
bool subject_nearest_shape(const test_subject *s, uint64_t keep, op_shape *shape);

/* Why a shape that fits would time out even if the subject is right, or NULL. It is no part of subject_fits(), since a
 * case that the user names still runs. */
const char *subject_why_too_slow(const test_subject *s, const op_shape *shape);
