/* One pass of a model as a list of nodes, each an op with its shape and views of tensors. The oracle and every device
 * run the same list. It is built for position 0; a few variables then grow with the position. */
#pragma once

#include "model/session.h"
#include "model/weight.h"

typedef enum { TENSOR_ACTIVATION, TENSOR_WEIGHT, TENSOR_CACHE } tensor_kind;

/* No two tensors that are live together share a buffer: WebGPU lets no dispatch both read and write one. */
typedef struct {
    tensor_kind kind;
    uint64_t bytes; /* a multiple of 16, since kernels read whole words */
    size_t slot;    /* its buffer: among the graph's `slots` for an activation, else among the plan's `kept` */
    bool needed;    /* some node uses it */

    uint64_t cols, pitch; /* an activation whose rows of `cols` are followed by zeros, up to `pitch`; else both 0 */
    size_t last_wave;     /* of an activation */

    model_weight weight;
    unsigned layouts; /* a bit for each op_layout that all the weight's nodes can take; one bit once it is needed */
} graph_tensor;

typedef struct {
    graph_tensor *tensor; /* NULL for an absent operand */
    uint64_t rows, cols;
    uint64_t offset, pitch; /* in bytes; a pitch of 0 is whatever the op takes as dense */
} graph_view;

typedef struct {
    model_place place; /* its shape and kernel at position 0 */
    uint32_t moves;    /* a bit for each variable to which the position is added */
    uint32_t caches;   /* a bit for each operand that is a cache */
    struct {
        graph_tensor *tensor;
        uint64_t offset; /* where the binding starts, aligned; the shape's offset has the rest */
    } operands[OP_MAX_OPERANDS];
    size_t wave; /* the nodes of a wave are neighbours with no hazard among them, and may run together */
} graph_node;

typedef struct {
    model_plan *plan;
    size_t n_tokens;
    model_output output;
    GArray *nodes;          /* of graph_node */
    GPtrArray *activations; /* of graph_tensor */
    GPtrArray *slots;       /* the first activation to use each buffer */
    graph_view tokens, angles, logits, result;

    /* While it is built. */
    int layer;
    bool survey;            /* only to be looked at: it commits no weight to a layout */
    ref_rounding narrowest; /* that its nodes round to. Declared roundings are counted; others a fusion must add */
    GError *error;          /* the first; later calls then do nothing */
} graph;

/* The forward pass for a number of tokens, with its waves and slots. */
graph *graph_new(model_plan *plan, size_t n_tokens, model_output output, bool survey, GError **error);
void graph_free(graph *g);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(graph, graph_free)

static inline graph_node *graph_node_at(const graph *g, size_t index)
{
    return &g_array_index(g->nodes, graph_node, index);
}

op_shape graph_shape_at(const graph_node *node, size_t pos);

static inline bool graph_writes(const graph_node *node, int operand)
{
    return node->operands[operand].tensor && node->place.shape.op->operands[operand].role != OP_IN;
}

/* Gives each node its wave and each activation its slot (schedule.c). */
void graph_schedule(graph *g);

/* --- For the forward pass. A tensor that no node uses costs nothing. --- */

/* Dense rows of 32-bit values. */
graph_view graph_activation(graph *g, uint64_t rows, uint64_t cols);

/* The same for the input of a product: where the weights' rows are padded, these are too, with zeros that stay. */
graph_view graph_padded_activation(graph *g, uint64_t rows, uint64_t cols);

/* A weight, which all graphs of the plan share. `w` is copied. */
graph_view graph_weight(graph *g, const model_weight *w);

/* The current layer's cache of keys (0) or values (1). */
graph_view graph_cache(graph *g, int which);

typedef struct {
    const char *name, *op;
    graph_view operands[OP_MAX_OPERANDS];
    const char *moves[2]; /* variables to which the position is added */
} graph_call;

#define CALL(...) (&(const graph_call){__VA_ARGS__})

/* Adds a node, whose shape is a format such as "m=%zu,k=%zu". Offsets and strides follow from the views. */
void graph_add(graph *g, const graph_call *call, const char *shape, ...) G_GNUC_PRINTF(3, 4);

/* The same if the shape is valid and the device has a kernel for it that suits the run. Else false, and no error. */
bool graph_try(graph *g, const graph_call *call, const char *shape, ...) G_GNUC_PRINTF(3, 4);

/* The kernel that graph_try() would choose, or NULL, as always on the oracle. Adds nothing. */
const kernel *graph_offer(graph *g, const graph_call *call, const char *shape, ...) G_GNUC_PRINTF(3, 4);
