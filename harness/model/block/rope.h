/* RoPE in a model: its settings, with linear, Llama 3 and YaRN scaling, and its step. */
#pragma once

#include "model/graph.h"
#include "model/load/source.h"

/* Adds the RoPE that the settings describe to the model's, for heads of `head_dim` values. */
model_rope *rope_read(model_source *s, size_t head_dim);

/* Adds a second one, for the layers with a sliding window. */
void rope_read_for_windows(model_source *s, double usual_base);

/* The factor by which a family that follows DeepSeek multiplies attention's scores under YaRN, or 1. */
double rope_score_factor(model_source *s);

/* Turns each head of `x` with the layer's RoPE. */
graph_view rope_turn(graph *g, const char *name, const model_layer *layer, graph_view x, size_t head_dim);
