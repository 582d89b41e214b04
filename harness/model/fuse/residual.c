#include "model/fuse/patterns.h"
#include "model/fuse/rules.h"

void fuse_norm_residual(rewrite *r, const graph_node *node)
{
    residual_sum sum;
    if (!pattern_residual(node, &sum) || !rewrite_feeder(r, sum.branch, "rms_norm"))
        return;
    normed_input input = pattern_input(r, sum.branch);
    if (input.weight.tensor)
        rewrite_try(r, CALL(node->place.name, "norm_add", input.x, input.weight, sum.residual, sum.y),
                    "rows=%zu,cols=%zu,eps=%.9g", sum.y.rows, sum.y.cols, input.eps);
}

void fuse_mixture_residual(rewrite *r, const graph_node *node)
{
    residual_sum sum;
    const graph_node *mixture = pattern_residual(node, &sum) ? rewrite_feeder(r, sum.branch, "moe_combine") : NULL;
    if (!mixture)
        return;
    rewrite_try_onto(
        r, sum.residual, CALL(node->place.name, "moe_combine", mixture->views[0], mixture->views[1], sum.y),
        "hidden=%zu,n_used=%ld,n_tokens=%zu,accumulate=1", sum.y.cols, node_size(mixture, "n_used"), sum.y.rows);
}
