/* Runs a graph: on the oracle a node at a time, and on a device as its recording, with a timestamp for each node, or a
 * node at a time. */
#pragma once

#include "model/recording.h"

/* One run of a graph. */
typedef struct {
    const graph *graph;
    recording *recording; /* NULL on the oracle */
    model_request request;
    const float *angles[MODEL_MAX_ROPES]; /* each RoPE's table for its tokens */
    void *result;                         /* optional, as are the rest */
    model_watcher *watcher;
    void *watcher_context;
    GArray *timings; /* gets a model_timing for each node */
} executor_job;

bool executor_run(const executor_job *job, GError **error);
