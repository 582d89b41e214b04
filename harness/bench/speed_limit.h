/* Finds a time that the hardware cannot give, so that the launches cannot have done their work. */
#pragma once

#include "judge/subject.h"

/* Whether a cold time is so far past a ceiling that no cache, matrix unit or doubt in the ceiling explains it. If so,
 * it is a failure in the verdict. A ceiling of 0 is unknown, and limits nothing. */
bool speed_limit_broken(const ceilings *best, const test_subject *s, const op_shape *shape, double seconds,
                        test_verdict *verdict);

/* The read ceiling, in GB/s, of all the host's cores together, given a workload that touches COLD_BYTES on the host. It
 * goes by CPU time where that is less, which a busy machine does not lengthen. */
bool speed_limit_of_host(workload *flush, double *gb_per_s, GError **error);
