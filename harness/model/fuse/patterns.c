#include "model/fuse/patterns.h"

#include "op/shape.h"

graph_view node_view(const graph_node *node, const char *operand)
{
    const op_def *op = node->place.shape.op;
    for (size_t o = 0; o < op_count_operands(op); o++)
        if (g_str_equal(op->operands[o].name, operand))
            return node->views[o];
    g_error("%s has no operand %s", op->name, operand);
}

static int variable_of(const graph_node *node, const char *variable)
{
    int index = op_find_variable(node->place.shape.op, variable, NULL);
    g_assert(index >= 0);
    return index;
}

int64_t node_size(const graph_node *node, const char *variable)
{
    return node->place.shape.value[variable_of(node, variable)];
}

double node_real(const graph_node *node, const char *variable)
{
    return op_real(&node->place.shape, variable_of(node, variable));
}

static normed_input input_of(const graph_node *norm)
{
    return (normed_input){
        .x = node_view(norm, "x"), .weight = node_view(norm, "weight"), .eps = node_real(norm, "eps")};
}

normed_input pattern_bare_input(graph_view view)
{
    return (normed_input){.x = view, .eps = 1e-5};
}

normed_input pattern_input(const rewrite *r, graph_view view)
{
    const graph_node *norm = rewrite_writer(r, view, "rms_norm");
    if (norm && node_view(norm, "weight").cols == view.cols)
        return input_of(norm);
    return pattern_bare_input(view);
}

product pattern_product_at(const graph_node *node)
{
    if (!node || !(graph_node_is(node, "gemv") || graph_node_is(node, "gemv_q4_0") || graph_node_is(node, "gemm")))
        return (product){0};
    product p = {.name = node->place.name, .w = node_view(node, "w"), .x = node_view(node, "x")};
    p.type = ref_type_names[p.w.tensor->weight.type];
    p.x.cols = p.w.cols;
    return p;
}

product pattern_product_of(const rewrite *r, graph_view view)
{
    const graph_node *writer = rewrite_writer(r, view, NULL);
    if (!writer || !graph_node_is(writer, "add") || node_view(writer, "b").tensor->kind != TENSOR_WEIGHT)
        return pattern_product_at(writer);
    product p = pattern_product_at(rewrite_feeder(r, node_view(writer, "a"), NULL));
    p.bias = node_view(writer, "b");
    return p;
}

product pattern_product(const rewrite *r, graph_view view)
{
    return rewrite_feeder(r, view, NULL) ? pattern_product_of(r, view) : (product){0};
}

/* Whether two products can share a node: they have one input, and both or neither have a bias. */
static bool go_together(product a, product b)
{
    return a.name && b.name && graph_same_values(a.x, b.x) && !a.bias.tensor == !b.bias.tensor;
}

bool pattern_projections(const rewrite *r, graph_view query, graph_view key, graph_view value, projections *p)
{
    *p = (projections){.q = pattern_product(r, query),
                       .k = pattern_product(r, key),
                       .v = pattern_product(r, value),
                       .query = query,
                       .key = key,
                       .value = value};
    if (!go_together(p->q, p->k) || !go_together(p->q, p->v))
        return false;
    p->input = pattern_input(r, p->q.x);
    return p->input.weight.tensor != NULL;
}

bool pattern_stored_projections(const rewrite *r, const graph_node *node, projections *p)
{
    return graph_node_is(node, "rope_store") &&
           pattern_projections(r, node_view(node, "query"), node_view(node, "key"), node_view(node, "value"), p);
}

bool pattern_gated(const rewrite *r, const graph_node *node, gated_products *p)
{
    bool gelu = graph_node_is(node, "gelu_mul");
    if (!gelu && !graph_node_is(node, "silu_mul"))
        return false;
    *p = (gated_products){.gate = pattern_product(r, node_view(node, "gate")),
                          .up = pattern_product(r, node_view(node, "up")),
                          .y = node_view(node, "y"),
                          .gelu = gelu};
    if (!go_together(p->gate, p->up) || p->gate.bias.tensor)
        return false;
    p->input = pattern_input(r, p->gate.x);
    return p->input.weight.tensor != NULL;
}

bool pattern_residual(const graph_node *node, residual_sum *sum)
{
    if (!graph_node_is(node, "add"))
        return false;
    *sum = (residual_sum){.residual = node_view(node, "a"), .branch = node_view(node, "b"), .y = node_view(node, "y")};
    return sum->branch.tensor->kind == TENSOR_ACTIVATION && sum->branch.rows == sum->residual.rows;
}

/* What a RoPE node turns, looking through a norm of each head. */
static normed_input before_turning(const rewrite *r, const graph_node *rope)
{
    graph_view turned = node_view(rope, "x");
    const graph_node *norm = rewrite_feeder(r, turned, "rms_norm");
    if (!norm || node_size(norm, "cols") != node_size(rope, "head_dim"))
        return pattern_bare_input(turned);
    normed_input input = input_of(norm);
    input.x.rows = turned.rows;
    input.x.cols = turned.cols;
    return input;
}

static bool turn_alike(const graph_node *q_rope, const graph_node *k_rope)
{
    int64_t head_dim = node_size(q_rope, "head_dim");
    return node_size(k_rope, "head_dim") == head_dim && node_size(q_rope, "n_rot") == head_dim &&
           node_view(q_rope, "table").tensor == node_view(k_rope, "table").tensor;
}

bool pattern_heads(const rewrite *r, const graph_node *node, turned_heads *heads)
{
    if (!graph_node_is(node, "attention"))
        return false;
    graph_view q = node_view(node, "q"), keys = node_view(node, "k"), values = node_view(node, "v");
    const graph_node *q_rope = rewrite_feeder(r, q, "rope");
    const graph_node *k_store = rewrite_writer(r, keys, "cache_store");
    const graph_node *v_store = rewrite_writer(r, values, "cache_store");
    const graph_node *k_rope = k_store ? rewrite_feeder(r, node_view(k_store, "x"), "rope") : NULL;
    if (!q_rope || !k_rope || !v_store || keys.cols != values.cols || !turn_alike(q_rope, k_rope))
        return false;
    normed_input query = before_turning(r, q_rope), key = before_turning(r, k_rope);
    if (!query.weight.tensor != !key.weight.tensor || query.eps != key.eps)
        return false;
    *heads = (turned_heads){.query = query.x,
                            .key = key.x,
                            .value = node_view(v_store, "x"),
                            .q_norm = query.weight,
                            .k_norm = key.weight,
                            .table = node_view(q_rope, "table"),
                            .factors = node_view(q_rope, "factors"),
                            .q = q,
                            .keys = keys,
                            .values = values,
                            .eps = query.eps};
    const graph *g = rewrite_graph(r);
    g_autofree char *turning = graph_rope_variables(graph_rope_of(g, heads->table));
    g_snprintf(heads->variables, sizeof heads->variables, "n_heads=%ld,n_kv_heads=%ld,head_dim=%ld,kv_type=%s,%s",
               node_size(node, "n_heads"), node_size(node, "n_kv_heads"), node_size(node, "head_dim"),
               ref_type_names[g->plan->summary.cache], turning);
    return true;
}
