/* Judges what a kernel does while it is timed. A check gives it fresh memory and poisoned outputs, and a timing gives
 * it the same buffers and scratch again and again, so it can pass the one and do no work in the other. */
#pragma once

#include "bench/cold_operands.h"
#include "bench/periodic_case.h"

/* What a subject's check on the timed operands found. */
typedef struct {
    test_verdict verdict;
    uint64_t digest; /* of its outputs: the same bits need no oracle again */
} qualification;

/* Judges the outputs that the timed launches left, and then a few more launches of the same workload: over outputs that
 * look nearly done, and on other inputs in the same places. One launch takes `seconds`. Afterwards the copies hold the
 * case's inputs again. */
bool audit_workload(cold_workload *work, periodic_case *operands, const qualification *checked, double seconds,
                    test_verdict *verdict, GError **error);

/* The same for a subject that is timed elsewhere, as in a model: a few launches on one copy stand for the timing. */
bool audit_subject(const test_subject *s, periodic_case *operands, const qualification *checked, test_verdict *verdict,
                   GError **error);
