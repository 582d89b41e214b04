/* Work that can be timed: runs of one op, each on a copy of its operands, and each waiting for the last. */
#pragma once

#include "device/device.h"

/* Run i works on copy (first + i) % copies. */
typedef struct {
    size_t first, runs, copies;
} workload_batch;

typedef struct {
    double seconds;     /* by the device's clock if it has one, else by the host's */
    double cpu_seconds; /* of this process, which other processes disturb far less */
} workload_time;

typedef struct workload workload;
struct workload {
    bool (*run)(workload *self, workload_batch batch, workload_time *time, GError **error);
    /* Optional: a copy has been given other weights. */
    bool (*prepare)(workload *self, size_t copy, GError **error);
    void (*free)(workload *self);
};

void workload_free(workload *w);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(workload, workload_free)

/* Both of the host's clocks, from some moment on. */
workload_time workload_now(void);
workload_time workload_since(workload_time start);

/* Appends to an array of dev_command those of one run on a copy. */
typedef bool workload_planner(const void *context, size_t copy, GArray *commands, GError **error);

/* Records each batch as one list, when it first runs. `free_context` may be NULL. */
workload *workload_on_device(dev_device *device, workload_planner *plan, void *context, GDestroyNotify free_context);
