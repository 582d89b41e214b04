/* Which nodes may run together, and which activations may take turns in a buffer. */
#pragma once

#include "model/graph.h"

/* Gives each node its wave and each activation its owner. */
void schedule_graph(graph *g);
