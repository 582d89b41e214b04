/* A mixture of experts: a router picks a few feed-forward networks for each token, and their results are weighed. */
#pragma once

#include "model/graph.h"
#include "model/load/source.h"

/* Reads the counts and the width of the experts. The routing is then a softmax whose chosen shares add up to 1. */
void experts_read_config(model_source *s);

void experts_read_router(model_source *s, model_layer *layer);

/* The router, and the matrices of each expert. */
void experts_read(model_source *s, model_layer *layer);

/* A row for each token, and a column for each of its experts. */
typedef struct {
    graph_view ids, weights;
} experts_choice;

experts_choice experts_route(graph *g, const model_layer *layer, graph_view normed);

/* By the chosen ones of `matrices`, with a row of the result for each choice. */
graph_view experts_multiply(graph *g, const char *name, const model_tensor *matrices, experts_choice choice,
                            graph_view x);

/* x + the weighed sum of each token's `results`. */
graph_view experts_add_results(graph *g, graph_view results, experts_choice choice, graph_view x);

/* All of that, for experts with SiLU. */
graph_view experts_add(graph *g, const model_layer *layer, graph_view normed, graph_view x);

/* x + the layer's experts of the normed x or, if it has none, its dense network. */
graph_view experts_add_or_dense(graph *g, const model_layer *layer, graph_view x);
