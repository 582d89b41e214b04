/* The steps that read a matrix. Each adds its nodes and returns the result. A matrix that is too large for a buffer or
 * a binding is cut into pieces, a node each. */
#pragma once

#include "model/graph.h"

/* A whole matrix as the run has it: quantised and padded under `quantize`. */
model_weight products_weight(const graph *g, const model_tensor *matrix);

graph_view products_embed(graph *g);
graph_view products_multiply(graph *g, const char *name, const model_tensor *matrix, graph_view x);

/* By those matrices of an array that `ids` names, with a row of the result for each id. `x` has a row for each token,
 * or for each id. */
graph_view products_by_choice(graph *g, const char *name, const model_tensor *first, size_t n_experts, graph_view ids,
                              graph_view x);
