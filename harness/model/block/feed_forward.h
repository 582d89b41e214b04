/* A gated feed-forward network: down (activation(gate x) * up x). */
#pragma once

#include "model/graph.h"
#include "model/load/source.h"

/* Reads the network's width, and refuses another activation than SiLU. */
void feed_forward_read_config(model_source *s);

/* Whether the file has a dense network in this layer. */
bool feed_forward_is_there(model_source *s);

void feed_forward_read(model_source *s, model_layer *layer);

/* The network beside a layer's experts, `hidden` wide. */
void feed_forward_read_shared(model_source *s, model_layer *layer, size_t hidden);

/* The network of a normed `x`. `activation` is an op such as "silu_mul". */
graph_view feed_forward(graph *g, const model_ffn *ffn, const char *activation, graph_view normed);

/* x + the layer's network of the normed x, with SiLU. */
graph_view feed_forward_add(graph *g, const model_layer *layer, graph_view x);
