#include "model/fuse/patterns.h"
#include "model/fuse/rules.h"

void fuse_rope_store(rewrite *r, const graph_node *node)
{
    turned_heads h;
    if (!pattern_heads(r, node, &h))
        return;
    rewrite_try(r,
                CALL("rope_store", "rope_store", h.query, h.key, h.value, h.table, h.q, h.keys, h.values, h.factors,
                     h.q_norm, h.k_norm),
                "n_tokens=%zu,head_normed=%d,eps=%.9g,%s", h.q.rows, h.q_norm.tensor != NULL, h.eps, h.variables);
}
