/* Fusion, as a rewrite of a pass's nodes. A fused node does the work of several plain ones, and so saves the waits
 * between them. The rules see only nodes, so they serve every family. */
#pragma once

#include "model/graph.h"

/* Applies every rule wherever it matches and the device has a kernel for its node. */
void fuse_graph(graph *g);
