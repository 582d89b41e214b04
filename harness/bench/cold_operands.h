/* A shape's operands in enough copies to stay cold, shared by all the subjects that are timed on them. */
#pragma once

#include "bench/sampler.h"
#include "judge/subject.h"

typedef struct cold_workload cold_workload;

typedef struct {
    const op_data *data;
    size_t count; /* of copies */
    rotation *rotation;
    /* A kernel that works in place spoils its input, so it has other copies than those that only read it. */
    void *copies[OP_MAX_OPERANDS][OP_LAYOUT_COUNT][1 + OP_MAX_OPERANDS];
    GPtrArray *owned;                                /* all of those */
    const cold_workload *last_user[SAMPLE_MAX_RUNS]; /* by copy, or NULL */
} cold_operands;

/* A subject's runs on them. */
struct cold_workload {
    workload base;
    workload *runs; /* the subject's own */
    cold_operands *cold;
    const test_subject *subject;
    void *copies[OP_MAX_OPERANDS];
};

/* The data and `flush` (see rotation_new()) must outlive them. With no flush there is one copy, which is hot. */
cold_operands *cold_operands_new(const subject_type *type, const op_data *data, workload *flush);
void cold_operands_free(cold_operands *cold);

/* The subject must outlive it. It makes the copies that no earlier subject needed, such as its layout of the weights.
 */
cold_workload *cold_workload_new(cold_operands *cold, const test_subject *s, GError **error);

/* One copy of an operand, as dense rows. Free them with g_free(). */
uint8_t *cold_workload_read(const cold_workload *w, size_t copy, int operand, GError **error);
bool cold_workload_write(const cold_workload *w, size_t copy, int operand, const uint8_t *rows, GError **error);

/* A flush of the host's caches, for subjects whose operands lie in host memory. */
workload *cold_host_flush_new(GError **error);
