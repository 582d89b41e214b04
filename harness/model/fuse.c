/* Nodes that do the work of several, and so save barriers. */
#include "model/forward.h"

static bool add_mixture(graph *g, graph_view z, graph_view weights, graph_view x, graph_view *out)
{
    *out = x;
    return graph_try(g, CALL("ffn_residual", "moe_combine", {z, weights, x}),
                     "hidden=%zu,n_used=%zu,n_tokens=%zu,accumulate=1", x.cols, weights.cols, x.rows);
}

const forward_fusions forward_fused = {.add_mixture = add_mixture};
