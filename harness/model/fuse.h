/* Nodes that do the work of several, and so save barriers. With all of them a dense layer decodes in five. Each
 * function adds its node and returns the result, or adds nothing and returns an absent view. */
#pragma once

#include "model/graph.h"

/* The norm, Q, K and V, RoPE, and the stores to the cache. The result is the turned queries. */
graph_view fuse_queries(graph *g, const model_layer *layer, graph_view x, graph_view keys, graph_view values);

/* The norm, gate, up and SiLU of a dense layer. The result is padded, for the product that follows. */
graph_view fuse_hidden(graph *g, const model_layer *layer, graph_view x);

/* These add to `x` in place: a product, and the experts' outputs `z` by their weights. */
graph_view fuse_add_product(graph *g, const char *name, const model_tensor *matrix, graph_view h, graph_view x);
graph_view fuse_add_mixture(graph *g, graph_view z, graph_view weights, graph_view x);

/* The last norm and the output matrix. */
graph_view fuse_logits(graph *g, graph_view x);
