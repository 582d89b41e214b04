/* One token's way through its experts, as two nodes. The router's product is a third, by the rules of decode.c. A
 * batch has one node for gate, up and the activation. */
#include "model/fuse/patterns.h"
#include "model/fuse/rules.h"

/* The tokens' products by their chosen experts, and their biases if they have any. */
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
    if (!node || node_size(node, "partial"))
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
    return a.node && b.node && a.x.rows == a.ids.rows && graph_same_values(a.x, b.x) &&
           graph_same_values(a.ids, b.ids) && !a.bias.tensor == !b.bias.tensor;
}

/* The two products whose activation a node is. */
static bool find_factors(const rewrite *r, const graph_node *node, chosen_product *gate, chosen_product *up)
{
    if (!graph_node_is(node, "silu_mul") && !graph_node_is(node, "clamped_swiglu"))
        return false;
    *gate = find_product(r, node_view(node, "gate"));
    *up = find_product(r, node_view(node, "up"));
    return go_together(*gate, *up);
}

/* These two give variables of the fused ops, for g_free(). */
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
    chosen_product gate, up;
    if (!find_factors(r, node, &gate, &up) || gate.ids.rows != 1)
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
    if (!down.node || down.ids.rows != 1 || down.x.rows != down.ids.cols)
        return;
    rewrite_try_onto(r, sum.residual,
                     CALL(node->place.name, "decode_moe_combine", down.x, down.w, down.ids,
                          node_view(mixture, "weight"), sum.y, down.bias),
                     "k=%zu,m=%zu,n_experts=%ld,n_used=%zu,accumulate=1,type=%s,biased=%d", down.w.cols, sum.y.cols,
                     node_size(down.node, "n_experts"), down.ids.cols, down.type, down.bias.tensor != NULL);
}

void fuse_grouped_swiglu(rewrite *r, const graph_node *node)
{
    chosen_product gate, up;
    if (!find_factors(r, node, &gate, &up) || gate.ids.rows == 1 || !g_str_equal(gate.type, up.type))
        return;
    g_autofree char *activation = activation_of(node);
    graph_view y = node_view(node, "y");
    rewrite_try(r, CALL(node->place.name, "grouped_swiglu", gate.w, up.w, gate.ids, gate.x, y, gate.bias, up.bias),
                "m=%zu,k=%zu,n_experts=%ld,n_used=%zu,n_tokens=%zu,type=%s,biased=%d,%s", y.cols, gate.w.cols,
                node_size(gate.node, "n_experts"), gate.ids.cols, gate.ids.rows, gate.type, gate.bias.tensor != NULL,
                activation);
}
