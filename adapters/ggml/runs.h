/* Runs of a graph on one back end, with no scheduler, so that no node can move to another. */
#pragma once

#include "graph.h"

typedef struct {
    workload base; /* its batches are timed by the host's clock, from the call that computes them to its return */
    ggml_backend_t backend;
    const graph_def *def;
    const op_shape *shape;
    const operand_store *stores[OP_MAX_OPERANDS];
    ggml_backend_buffer_t scratch; /* for constants and the nodes between; all runs share it */

    /* Of the latest batch. */
    workload_batch batch;
    GPtrArray *graphs;
    struct ggml_context *context;
    struct ggml_cgraph *nodes;
} graph_runs;

/* `stores` are by operand, and outlive the runs. Scratch memory starts as the byte `poison`. Fails with
 * ERROR_UNSUPPORTED if the back end says that it does not support a node. */
graph_runs *runs_new(ggml_backend_t backend, const graph_def *def, const op_shape *shape, operand_store *const *stores,
                     uint8_t poison, GError **error);
