/* What every architecture has around its layers: the width, the embedding, and the way to the logits. */
#pragma once

#include "model/graph.h"
#include "model/load/source.h"

/* Reads the settings and tensors outside the layers, and makes room for the layers. */
void trunk_read(model_source *s);

/* Steps to each layer in turn, whose tensors the source then gives. NULL after the last, or after an error. */
model_layer *trunk_read_next_layer(model_source *s);

/* The same for the forward pass. */
const model_layer *trunk_next_layer(graph *g);

/* For what comes after a layer's attention. In the last layer no token depends on another from there on, so this gives
 * the last row of `x` alone, unless the others are wanted. */
graph_view trunk_drop_unused_tokens(graph *g, graph_view x);

/* Ends the pass with what its request wants of the last layer's result. `logit_cap` is a soft cap, or 0. */
void trunk_finish(graph *g, graph_view x, float logit_cap);
