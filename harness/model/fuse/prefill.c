/* A batch's products, each with the steps before and after it that can share its passes. */
#include "model/fuse/patterns.h"
#include "model/fuse/rules.h"

static bool is_of_batch(product p)
{
    return p.name && p.x.rows > 1;
}

void fuse_prefill_projections(rewrite *r, const graph_node *node)
{
    projections p;
    if (!pattern_stored_projections(r, node, &p) || !is_of_batch(p.q))
        return;
    rewrite_try(r,
                CALL("qkv", "prefill_projections", p.input.x, p.input.weight, p.q.w, p.k.w, p.v.w, p.query, p.key,
                     p.value, p.q.bias, p.k.bias, p.v.bias),
                "k=%zu,eps=%.9g,q_rows=%zu,kv_rows=%zu,n_tokens=%zu,wq_type=%s,wk_type=%s,wv_type=%s,biased=%d",
                p.q.w.cols, p.input.eps, p.q.w.rows, p.k.w.rows, p.query.rows, p.q.type, p.k.type, p.v.type,
                p.q.bias.tensor != NULL);
}

void fuse_prefill_swiglu(rewrite *r, const graph_node *node)
{
    gated_products p;
    if (!pattern_gated(r, node, &p) || !is_of_batch(p.gate) || !g_str_equal(p.gate.type, p.up.type))
        return;
    rewrite_try(r, CALL(node->place.name, "prefill_swiglu", p.input.x, p.input.weight, p.gate.w, p.up.w, p.y),
                "k=%zu,eps=%.9g,m=%zu,n_tokens=%zu,type=%s,gelu=%d", p.gate.w.cols, p.input.eps, p.gate.w.rows,
                p.y.rows, p.gate.type, p.gelu);
}

/* `residual` may be absent. */
static void try_product(rewrite *r, product p, graph_view residual, graph_view y)
{
    if (is_of_batch(p))
        rewrite_try_onto(r, residual, CALL(p.name, "prefill_gemm", p.x, p.w, y, p.bias),
                         "k=%zu,m=%zu,n_tokens=%zu,type=%s,accumulate=%d,biased=%d", p.w.cols, p.w.rows, y.rows, p.type,
                         residual.tensor != NULL, p.bias.tensor != NULL);
}

void fuse_prefill_residual(rewrite *r, const graph_node *node)
{
    residual_sum sum;
    if (pattern_residual(node, &sum))
        try_product(r, pattern_product(r, sum.branch), sum.residual, sum.y);
}

void fuse_prefill_biased(rewrite *r, const graph_node *node)
{
    if (graph_node_is(node, "add"))
        try_product(r, pattern_product_of(r, node_view(node, "y")), GRAPH_ABSENT, node_view(node, "y"));
}
