/* A function can remember its results by the values of its inputs. Its outputs are then always right, and the timed
 * launches, which repeat those values, do no work. Only the clock shows that. */
#pragma once

#include "bench/periodic_case.h"

/* Fails the verdict if the subject, which was timed at `seconds`, takes far longer on inputs that it has not met. */
bool first_sight_judge(const test_subject *s, const periodic_case *timed, double seconds, test_verdict *verdict,
                       GError **error);
