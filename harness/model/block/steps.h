/* The small steps of a forward pass. Each adds its nodes under `name`, and returns the result. */
#pragma once

#include "model/graph.h"

/* RMS norm of each row, with the model's epsilon or another. */
graph_view step_norm(graph *g, const char *name, const model_tensor *weight, graph_view x);
graph_view step_norm_with(graph *g, const char *name, const model_tensor *weight, graph_view x, float eps);

/* The same for each head of a row, a head being as wide as the weight. An absent weight changes nothing. */
graph_view step_head_norm(graph *g, const char *name, const model_tensor *weight, graph_view x);

/* `b` may be one row, or absent. */
graph_view step_add(graph *g, const char *name, graph_view a, graph_view b);

/* An op that takes two operands, value by value, such as "silu_mul". */
graph_view step_combine(graph *g, const char *name, const char *op, graph_view a, graph_view b);

/* matrix x + bias, where the bias may be absent. */
graph_view step_linear(graph *g, const char *name, const model_tensor *matrix, const model_tensor *bias, graph_view x);

/* "q_bias" for "q". It lasts as long as the program. */
const char *step_bias_name(const char *name);

/* The same values in rows of `cols`. It adds a node only if the rows of `x` are padded. */
graph_view step_reshape(graph *g, graph_view x, uint64_t cols);

/* Each row of `a`, followed by that of `b`. */
graph_view step_concatenate(graph *g, const char *name, graph_view a, graph_view b);

/* A depthwise convolution over the tokens, whose last inputs the layer keeps. */
graph_view step_convolve(graph *g, const char *name, const model_tensor *weight, const model_tensor *bias, graph_view x,
                         bool silu);
