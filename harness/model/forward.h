/* The forward pass (forward.c), its steps on weights (products.c), and the fused ops that may stand for several steps
 * (fuse.c). Activations have a row for each token. */
#pragma once

#include "model/planning.h"

void forward_pass(graph *g);

/* Plain steps, which add their nodes and return the result. The norm's is padded, for a product. */
graph_view forward_norm(graph *g, const char *name, const model_tensor *weight, graph_view x);
graph_view forward_embed(graph *g);
graph_view forward_product(graph *g, const char *name, const model_tensor *w, graph_view x);

/* By the experts in `ids`, with a row of the result for each. `first` is the matrix of the first expert. `x` has a
 * row for each token, or for each id. */
graph_view forward_expert_product(graph *g, const char *name, const model_tensor *first, graph_view ids, graph_view x);

/* Weights, which add no node. A vector is f32, and absent if the tensor is. */
graph_view forward_vector(graph *g, const model_tensor *tensor);

/* Whole matrices, one below the other, as the run has them: quantised and padded under `quantize`. The type is the
 * view's tensor->weight.type. Absent if their types or widths differ. A matrix that one graph takes stacked and
 * another alone is held twice. */
graph_view forward_matrix(graph *g, const model_tensor *const *matrices, size_t count);

/* Each of these adds nodes that stand for the steps named, sets *out and returns true; or adds nothing and returns
 * false, and the plain nodes follow. Any may be NULL. One that updates the residual `x` in place sets *out to it.
 * They are asked only when no replaced kernel could be bypassed, and never on the oracle. */
typedef struct {
    /* The norm, Q, K and V with their biases, RoPE, and the stores to the cache. *out: the turned queries. */
    bool (*queries)(graph *g, const model_layer *layer, graph_view x, graph_view *out);
    /* The norm, gate, up and SiLU of a dense layer. *out: padded, for the product that follows. */
    bool (*hidden)(graph *g, const model_layer *layer, graph_view x, graph_view *out);
    /* x + w h. */
    bool (*add_product)(graph *g, const char *name, const model_tensor *w, graph_view h, graph_view x, graph_view *out);
    /* x + the experts' outputs `z` by their weights. */
    bool (*add_mixture)(graph *g, graph_view z, graph_view weights, graph_view x, graph_view *out);
    /* The last norm and the output matrix. */
    bool (*logits)(graph *g, graph_view x, graph_view *out);
} forward_fusions;

extern const forward_fusions forward_fused;
