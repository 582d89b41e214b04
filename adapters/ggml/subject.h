/* A graph on one of ggml's devices, as a subject. */
#pragma once

#include "backend.h"
#include "declarations.h"

/* What a run's subjects have in common. */
typedef struct {
    backend_options backend;
    document_device device;
    const char *replay_options; /* what a command needs, beside the device, to meet the same kernels */
    GPtrArray *kernels;         /* of graph_kernel */
} adapter;

/* An array of test_subject, which `a` must outlive. */
GArray *adapter_subjects(const adapter *a);
