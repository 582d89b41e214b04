/* Llama's forward pass, which other families share. */
#pragma once

#include "model/graph.h"

void llama_forward(graph *g);
