/* A shape's operands in enough copies to stay cold, shared by all the subjects that are timed on them. */
#pragma once

#include "bench/sampler.h"
#include "judge/subject.h"

typedef struct {
    const op_data *data;
    size_t count; /* of copies */
    rotation *rotation;
    /* A kernel that works in place spoils its input, so it has other copies than those that only read it. */
    void *copies[OP_MAX_OPERANDS][OP_LAYOUT_PLANES + 1][2];
    GPtrArray *owned; /* all of those */
} cold_operands;

/* The data and `flush` (see rotation_new()) must outlive them. */
cold_operands *cold_operands_new(const subject_type *type, const op_data *data, workload *flush);
void cold_operands_free(cold_operands *cold);

/* A subject's runs on them. It makes the copies that no earlier subject needed, such as its layout of the weights. */
workload *cold_operands_workload(cold_operands *cold, const test_subject *s, GError **error);

/* A flush of the host's caches, for subjects whose operands lie in host memory. */
workload *cold_host_flush_new(GError **error);
