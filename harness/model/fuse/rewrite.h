/* What a rule of fusion may ask about a pass, and the one change that it may make. A rule only has to be right about
 * the maths: rewrite_try() refuses whatever would disturb the order of reads and writes. */
#pragma once

#include "model/graph.h"

typedef struct rewrite rewrite;

rewrite *rewrite_begin(graph *g);
/* Closes the gaps in the list of nodes, and frees `r`. */
void rewrite_end(rewrite *r);

const graph *rewrite_graph(const rewrite *r);

/* The node that writes all of a view, in whatever rows, if no other writes to its tensor and its op is `op`. A NULL
 * `op` stands for any. Else NULL. */
const graph_node *rewrite_writer(const rewrite *r, graph_view view, const char *op);

/* The same, if also just one node reads the tensor, so that the writer's work ends up only there. */
const graph_node *rewrite_feeder(const rewrite *r, graph_view view, const char *op);

/* Offers a node, as graph_add() takes one, in place of those that write its outputs. It stands where the last of them
 * stood, and nodes whose results are then of no use are dropped. Returns false, and changes nothing, if the shape is
 * not valid, no kernel takes it at the run's precision, or it cannot stand there. Success overwrites that last node. */
bool rewrite_try(rewrite *r, const graph_call *call, const char *shape, ...) G_GNUC_PRINTF(3, 4);

/* The same for a node that adds to what its first output holds. That is `residual`, whose memory the output takes. An
 * absent one makes this rewrite_try(). */
bool rewrite_try_onto(rewrite *r, graph_view residual, const graph_call *call, const char *shape, ...)
    G_GNUC_PRINTF(4, 5);
