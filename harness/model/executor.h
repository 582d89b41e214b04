/* What runs graphs: the oracle (on_oracle.c) or a device (on_device.c). */
#pragma once

#include "model/planning.h"

/* One run of a graph. */
typedef struct {
    model_request request;
    const float *angles; /* RoPE's table for its tokens */
    void *result;
    model_watcher *watcher; /* optional */
    void *watcher_context;
    GArray *timings;      /* optional: gets a model_timing for each node */
    GHashTable *replaced; /* optional: for each replacement, a uint64_t that counts its nodes */
} executor_job;

/* `store` holds the plan's weights and caches, and `pass` what one graph needs. Destructors accept NULL. */
typedef struct {
    void *(*open)(model_plan *plan, launcher *l, GError **error);
    void (*close)(void *store);
    bool (*write_cache)(void *store, size_t slot, const void *data, uint64_t bytes, GError **error);
    uint64_t (*bytes)(const void *store);
    void *(*prepare)(void *store, const graph *g, size_t pos, GError **error);
    void (*release)(void *pass);
    bool (*run)(void *pass, const executor_job *job, GError **error);
} executor;

extern const executor executor_oracle, executor_device;

/* A node's operands on the host, as dense rows (session.c). Start from {0}. */
typedef struct {
    op_data data;
    uint8_t *outputs[OP_MAX_OPERANDS];
    uint8_t *owned[OP_MAX_OPERANDS]; /* the inputs that are copies */
} executor_operands;

void executor_operands_clear(executor_operands *operands);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(executor_operands, executor_operands_clear)

static inline uint64_t executor_view_bytes(graph_view view)
{
    return view.rows * view.cols * sizeof(float);
}
