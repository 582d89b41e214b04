/* The nodes around a mixture's products, in the order that back ends look for when they fuse. */
#include <float.h>
#include <math.h>

#include "graphs/graphs.h"

/* Gives minus infinity to the experts outside each token's best groups. */
static tensor *keep_best_groups(graph *g, tensor *keys)
{
    struct ggml_context *c = g->context;
    int64_t n_tokens = graph_size(g, "n_tokens"), n_groups = graph_size(g, "n_groups"), size = keys->ne[0] / n_groups;
    tensor *groups = ggml_reshape_3d(c, keys, size, n_groups, n_tokens);
    tensor *singles = ggml_reshape_4d(c, groups, 1, size, n_groups, n_tokens);
    tensor *pairs = ggml_get_rows(c, singles, ggml_argsort_top_k(c, groups, 2));
    tensor *sums = ggml_sum_rows(c, ggml_reshape_3d(c, pairs, 2, n_groups, n_tokens));
    tensor *best =
        ggml_argsort_top_k(c, ggml_reshape_2d(c, sums, n_groups, n_tokens), (int)graph_size(g, "n_groups_used"));
    tensor *kept = ggml_set_rows(c, ggml_fill(c, groups, -INFINITY), ggml_get_rows(c, groups, best), best);
    return ggml_reshape_2d(c, kept, keys->ne[0], n_tokens);
}

static void router(graph *g)
{
    struct ggml_context *c = g->context;
    int64_t n_tokens = graph_size(g, "n_tokens"), n_used = graph_size(g, "n_used");
    tensor *scores = graph_operand(g, "scores"), *bias = graph_operand(g, "bias");
    tensor *shares = graph_size(g, "sigmoid") ? ggml_sigmoid(c, scores) : ggml_soft_max(c, scores);
    tensor *keys = bias ? ggml_add(c, shares, bias) : shares;
    tensor *ids = ggml_argsort_top_k(c, graph_size(g, "n_groups") > 1 ? keep_best_groups(g, keys) : keys, (int)n_used);
    tensor *weights = ggml_get_rows(c, ggml_reshape_3d(c, shares, 1, graph_size(g, "n_experts"), n_tokens), ids);
    if (graph_size(g, "renormalize")) {
        weights = ggml_reshape_2d(c, weights, n_used, n_tokens);
        float least = fmaxf(graph_real(g, "sum_floor"), FLT_MIN); /* the fused form always has one */
        weights = ggml_div(c, weights, ggml_clamp(c, ggml_sum_rows(c, weights), least, INFINITY));
        weights = ggml_reshape_3d(c, weights, 1, n_used, n_tokens);
    }
    if (graph_real(g, "scale") != 1)
        weights = ggml_scale(c, weights, graph_real(g, "scale"));
    graph_output(g, "weight", weights);
    graph_output(g, "ids", ids);
}

static void add_id(graph *g)
{
    tensor *x = graph_groups(g, "x", graph_size(g, "n_used"));
    graph_output(g, "y", ggml_add_id(g->context, x, graph_operand(g, "bias"), graph_operand(g, "ids")));
}

static void weighted_sum(graph *g)
{
    struct ggml_context *c = g->context;
    int64_t n_used = graph_size(g, "n_used");
    tensor *terms = ggml_mul(c, graph_groups(g, "z", n_used), graph_heads(g, "weight", 1));
    guint first = g->results->len;
    for (int64_t s = 0; s < n_used; s++)
        g_ptr_array_add(g->results, ggml_view_2d(c, terms, terms->ne[0], terms->ne[2], terms->nb[2], s * terms->nb[1]));
    tensor *sum = g->results->pdata[first];
    for (int64_t s = 1; s < n_used; s++)
        sum = ggml_add(c, sum, g->results->pdata[first + s]);
    graph_output(g, "out", graph_size(g, "accumulate") ? ggml_add_inplace(c, graph_operand(g, "out"), sum) : sum);
}

const graph_def expert_graphs[] = {
    {"moe_route", "router", router, .handles = "sigmoid, biased, renormalize, sum_floor", .waives = "ties"},
    {"moe_route", "grouped_router", router,
     .handles = "sigmoid, biased, renormalize, sum_floor, n_groups, n_groups_used, scale", .where = "n_groups > 1",
     .waives = "ties"},
    {"moe_bias", "add_id", add_id, .handles = VIEW(x) VIEW(bias) VIEW(ids)},
    {"moe_combine", "weighted_sum", weighted_sum, .handles = "accumulate" VIEW(z) VIEW(weight),
     .where = "n_used <= 64"},
    {0},
};
