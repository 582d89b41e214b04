/* One pass of a model as a list of nodes, each an op with its shape and views of tensors. The oracle and every device
 * run the same list. It is built for position 0; the variables `pos` and `n_kv` then grow with the position. */
#pragma once

#include "model/planning.h"

#define GRAPH_ABSENT ((graph_view){0})

static inline uint64_t graph_view_bytes(graph_view view)
{
    return view.rows * view.cols * sizeof(float);
}

static inline graph_view graph_row(graph_view view, uint64_t index)
{
    uint64_t pitch = view.pitch ? view.pitch : view.cols * sizeof(float);
    return (graph_view){.tensor = view.tensor, .rows = 1, .cols = view.cols, .offset = view.offset + index * pitch};
}

/* Whether two views hold the same values, in whatever rows. */
static inline bool graph_same_values(graph_view a, graph_view b)
{
    bool same_rows = a.cols == b.cols || (!a.pitch && !b.pitch);
    return a.tensor == b.tensor && a.offset == b.offset && a.rows * a.cols == b.rows * b.cols && same_rows;
}

/* `count` columns from `first` on. */
static inline graph_view graph_columns(graph_view view, uint64_t first, uint64_t count)
{
    view.pitch = view.pitch ? view.pitch : view.cols * sizeof(float);
    view.offset += first * sizeof(float);
    view.cols = count;
    return view;
}

typedef struct {
    model_plan *plan;
    size_t n_tokens;
    model_output output;
    GArray *nodes;                              /* of graph_node */
    GPtrArray *activations;                     /* of graph_tensor */
    GPtrArray *slots;                           /* those of them that own memory */
    graph_view tokens, angles[MODEL_MAX_ROPES]; /* which the host gives */
    graph_view logits, result;
    bool has_relay; /* relay.h */

    /* While it is built. */
    int layer;
    bool survey;   /* only to be looked at: it commits no weight to a layout */
    GError *error; /* the first; later calls then do nothing */
} graph;

void graph_free(graph *g);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(graph, graph_free)

static inline const model_config *graph_config(const graph *g)
{
    return &g->plan->file->config;
}

static inline graph_node *graph_node_at(const graph *g, size_t index)
{
    return &g_array_index(g->nodes, graph_node, index);
}

op_shape graph_shape_at(const graph_node *node, size_t pos);

static inline bool graph_node_is(const graph_node *node, const char *op)
{
    return g_str_equal(node->place.shape.op->name, op);
}

static inline bool graph_writes(const graph_node *node, int operand)
{
    return node->operands[operand].tensor && node->place.shape.op->operands[operand].role != OP_IN;
}

/* --- For the forward pass. A tensor that no node uses costs nothing. --- */

/* Dense rows of 32-bit values. */
graph_view graph_activation(graph *g, uint64_t rows, uint64_t cols);

/* The same for the input of a product: where the weights' rows are padded, these are too, with zeros that stay. */
graph_view graph_padded_activation(graph *g, uint64_t rows, uint64_t cols);

/* A weight, which all graphs of the plan share. */
graph_view graph_weight(graph *g, model_weight w);

/* A small weight, as f32. Absent if the tensor is. */
graph_view graph_vector(graph *g, const model_tensor *tensor);

/* What the current layer keeps from pass to pass, which exists once a pass has named it. A cache has a row for each
 * position. A state has f32 values that every token changes, and which are zero at position 0. */
graph_view graph_cache(graph *g, const char *name, uint64_t cols);
graph_view graph_state(graph *g, const char *name, uint64_t rows, uint64_t cols);

/* The first `cols` values of each row of a cache. */
graph_view graph_cache_start(const graph *g, graph_view cache, uint64_t cols);

/* Adds a node that copies `from` into `to`, and returns `to`. */
graph_view graph_copy(graph *g, const char *name, graph_view from, graph_view to);

/* The variables that the ops which turn heads share, from `pos` on, for g_free(). */
char *graph_rope_variables(const model_rope *rope);

/* The RoPE whose table is one of `angles`. */
const model_rope *graph_rope_of(const graph *g, graph_view angles);

typedef struct {
    const char *name, *op;
    graph_view operands[OP_MAX_OPERANDS];
} graph_call;

#define CALL(node_name, op_name, ...)                                                                                  \
    (&(const graph_call){.name = (node_name), .op = (op_name), .operands = {__VA_ARGS__}})

/* Adds a node, whose shape is a format such as "m=%zu,k=%zu". Offsets and strides follow from the views. */
void graph_add(graph *g, const graph_call *call, const char *shape, ...) G_GNUC_PRINTF(3, 4);

/* The same if the shape is valid and the device has a kernel for it that suits the run. Else false, and no error. */
bool graph_try(graph *g, const graph_call *call, const char *shape, ...) G_GNUC_PRINTF(3, 4);

/* The kernel that graph_try() would choose, or NULL, as always on the oracle. Adds nothing. */
const kernel *graph_offer(graph *g, const graph_call *call, const char *shape, ...) G_GNUC_PRINTF(3, 4);

/* --- For fusion, and the end of a pass. --- */

/* Declares `text`, made of a function's format and the arguments after it. */
#define GRAPH_FORMAT_TEXT(format)                                                                                      \
    va_list args;                                                                                                      \
    va_start(args, format);                                                                                            \
    g_autofree char *text = g_strdup_vprintf(format, args);                                                            \
    va_end(args)

/* Makes the node that graph_try() would add, with its kernel. */
bool graph_make_node(graph *g, const graph_call *call, const char *shape, graph_node *node);

/* Commits a node's weights to the layouts of its kernel. */
void graph_fix_layouts(const graph_node *node);

/* Gives each node its kernel, and marks the tensors that are needed. A node that no kernel takes is the graph's error.
 */
void graph_choose_kernels(graph *g);
