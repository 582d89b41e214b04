/* Attention with grouped heads and a cache, and what families add to it: biases, norms on Q and K, windows, sinks. */
#pragma once

#include "model/graph.h"
#include "model/load/source.h"

/* Reads the counts of heads and their size, and adds the model's RoPE. */
void attention_read_config(model_source *s);

/* Reads the layer's norm, and its four matrices with the biases that the file has. Q's matrix gives `q_parts` values
 * for each one of a query. */
void attention_read(model_source *s, model_layer *layer, size_t q_parts);
void attention_read_head_norms(model_source *s, model_layer *layer);

/* Gives the layer the sliding window if the file lists it as sliding or, with no list, if it is so `usually`. */
void attention_read_window(model_source *s, model_layer *layer, bool usually);

/* The same by Qwen's settings, which switch the window on for the later layers. */
void attention_read_late_window(model_source *s, model_layer *layer);

/* Whether the layer usually slides in a model where the last of every `period` layers does not. */
bool attention_slides_by_period(model_source *s, size_t period);

/* Norms `x`, and returns what the heads give, before the output matrix. */
graph_view attention_heads(graph *g, const model_layer *layer, graph_view x);

/* The same for an `x` that is normed already. */
graph_view attention_heads_of_normed(graph *g, const model_layer *layer, graph_view normed);

/* x + the output matrix times `heads`, for the tokens that trunk_drop_unused_tokens() leaves. */
graph_view attention_add_output(graph *g, const model_layer *layer, graph_view heads, graph_view x);

/* The whole of a usual layer's attention, with its residual. */
graph_view attention_add(graph *g, const model_layer *layer, graph_view x);

/* For families with a cache of their own making. A head's size follows from the views. */
void attention_store(graph *g, const char *name, graph_view x, graph_view cache);
graph_view attention_attend(graph *g, const model_layer *layer, graph_view q, graph_view keys, graph_view values);
