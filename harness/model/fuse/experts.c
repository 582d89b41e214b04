/* One token's way through its experts, as two nodes. The router's product is a third, by the rules of decode.c. */
#include "model/fuse/patterns.h"
#include "model/fuse/rules.h"

/* One token's product by its chosen experts, and their biases if they have any. */
typedef struct {
    const graph_node *node; /* the moe_gemv, or NULL */
    graph_view w, ids, x, bias;
    const char *type; /* of w */
} chosen_product;

/* The one that gives a view, which just one node reads. */
static chosen_product find_product(const rewrite *r, graph_view view)
{
    const graph_node *shift = rewrite_feeder(r, view, "moe_bias");
    const graph_node *node = rewrite_feeder(r, shift ? node_view(shift, "x") : view, "moe_gemv");
    if (!node || node_size(node, "n_tokens") != 1 || node_size(node, "partial"))
        return (chosen_product){0};
    chosen_product p = {.node = node,
                        .w = node_view(node, "w"),
                        .ids = node_view(node, "ids"),
                        .x = node_view(node, "x"),
                        .bias = shift ? node_view(shift, "bias") : GRAPH_ABSENT,
                        .type = ref_type_names[node_size(node, "type")]};
    bool same_choice = !shift || graph_same_values(node_view(shift, "ids"), p.ids);
    return same_choice && p.x.cols == p.w.cols ? p : (chosen_product){0};
}

static bool go_together(chosen_product a, chosen_product b)
{
    return a.node && b.node && a.x.rows == 1 && graph_same_values(a.x, b.x) && graph_same_values(a.ids, b.ids) &&
           !a.bias.tensor == !b.bias.tensor;
}

/* These two give variables of decode_moe_swiglu, for g_free(). */
static char *routing_of(const graph_node *route)
{
    return g_strdup_printf("n_experts=%ld,n_used=%ld,sigmoid=%ld,steered=%ld,renormalize=%ld,sum_eps=%.9g,scale=%.9g,"
                           "n_groups=%ld,n_groups_used=%ld",
                           node_size(route, "n_experts"), node_size(route, "n_used"), node_size(route, "sigmoid"),
                           node_size(route, "biased"), node_size(route, "renormalize"), node_real(route, "sum_eps"),
                           node_real(route, "scale"), node_size(route, "n_groups"), node_size(route, "n_groups_used"));
}

static char *activation_of(const graph_node *node)
{
    if (graph_node_is(node, "silu_mul"))
        return g_strdup("clamped=0");
    return g_strdup_printf("clamped=1,limit=%.9g,alpha=%.9g", node_real(node, "limit"), node_real(node, "alpha"));
}

void fuse_experts_hidden(rewrite *r, const graph_node *node)
{
    if (!graph_node_is(node, "silu_mul") && !graph_node_is(node, "clamped_swiglu"))
        return;
    chosen_product gate = find_product(r, node_view(node, "gate")), up = find_product(r, node_view(node, "up"));
    if (!go_together(gate, up))
        return;
    const graph_node *route = rewrite_writer(r, gate.ids, "moe_route");
    normed_input input = pattern_input(r, gate.x);
    if (!route || node_real(route, "sum_floor") != 0 || !input.weight.tensor)
        return;
    g_autofree char *routing = routing_of(route), *activation = activation_of(node);
    graph_view y = node_view(node, "y");
    rewrite_try(r,
                CALL(node->place.name, "decode_moe_swiglu", input.x, input.weight, node_view(route, "scores"), gate.w,
                     up.w, y, gate.ids, node_view(route, "weight"), node_view(route, "bias"), gate.bias, up.bias),
                "k=%zu,eps=%.9g,m=%zu,gate_type=%s,up_type=%s,biased=%d,%s,%s", gate.w.cols, input.eps, y.cols,
                gate.type, up.type, gate.bias.tensor != NULL, routing, activation);
}

void fuse_experts_residual(rewrite *r, const graph_node *node)
{
    residual_sum sum;
    const graph_node *mixture = pattern_residual(node, &sum) ? rewrite_feeder(r, sum.branch, "moe_combine") : NULL;
    if (!mixture)
        return;
    chosen_product down = find_product(r, node_view(mixture, "z"));
    if (!down.node || down.x.rows != down.ids.cols)
        return;
    rewrite_try_onto(r, sum.residual,
                     CALL(node->place.name, "decode_moe_combine", down.x, down.w, down.ids,
                          node_view(mixture, "weight"), sum.y, down.bias),
                     "k=%zu,m=%zu,n_experts=%ld,n_used=%zu,accumulate=1,type=%s,biased=%d", down.w.cols, sum.y.cols,
                     node_size(down.node, "n_experts"), down.ids.cols, down.type, down.bias.tensor != NULL);
}
