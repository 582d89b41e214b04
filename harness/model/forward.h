/* Llama's forward pass, with Qwen2's biases and Mixtral's experts. Activations have a row for each token. */
#pragma once

#include "model/graph.h"

/* The pass for a number of tokens, scheduled. */
graph *forward_graph(model_plan *plan, size_t n_tokens, model_output output, bool survey, GError **error);
