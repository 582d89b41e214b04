#include "model/fuse.h"

#include "model/products.h"

/* The matrix, if a decode op may multiply `x` by it: one token, Q4_0 and no padding. Else it is absent. */
static graph_view matrix_for(graph *g, const model_tensor *matrix, graph_view x)
{
    model_weight w = products_weight(g, matrix);
    bool allowed = g->plan->fuses && g->plan->options.activations == MODEL_ACTIVATIONS_Q8;
    return allowed && x.rows == 1 && w.type == REF_Q4_0 && w.cols == x.cols ? graph_weight(g, w) : GRAPH_ABSENT;
}

graph_view fuse_queries(graph *g, const model_layer *layer, graph_view x, graph_view keys, graph_view values)
{
    const model_config *c = graph_config(g);
    const model_rope *rope = &g->plan->file->ropes[layer->rope];
    graph_view wq = matrix_for(g, &layer->q, x), wk = matrix_for(g, &layer->k, x), wv = matrix_for(g, &layer->v, x);
    bool biased = layer->q_bias.rows || layer->k_bias.rows || layer->v_bias.rows;
    if (!wq.tensor || !wk.tensor || !wv.tensor || biased || layer->q_norm.rows || rope->dims != c->head_dim)
        return GRAPH_ABSENT;
    graph_view norm = graph_vector(g, &layer->attention_norm), factors = graph_vector(g, &rope->factors);
    graph_view q = graph_activation(g, 1, wq.rows), angles = g->angles[layer->rope];
    g_autofree char *turning = graph_rope_variables(rope);
    bool added = graph_try(g, CALL("qkv", "decode_qkv", x, norm, wq, wk, wv, angles, q, keys, values, factors),
                           "k=%zu,eps=%.9g,n_heads=%zu,n_kv_heads=%zu,head_dim=%zu,kv_type=%s,%s", x.cols, c->norm_eps,
                           c->n_heads, c->n_kv_heads, c->head_dim, ref_type_names[g->plan->summary.cache], turning);
    return added ? q : GRAPH_ABSENT;
}

graph_view fuse_hidden(graph *g, const model_layer *layer, graph_view x)
{
    graph_view gate = matrix_for(g, &layer->ffn.gate, x), up = matrix_for(g, &layer->ffn.up, x);
    if (!gate.tensor || !up.tensor)
        return GRAPH_ABSENT;
    graph_view h = graph_padded_activation(g, 1, gate.rows);
    bool added = graph_try(g, CALL("hidden", "decode_swiglu", x, graph_vector(g, &layer->ffn_norm), gate, up, h),
                           "k=%zu,eps=%.9g,m=%zu", x.cols, graph_config(g)->norm_eps, gate.rows);
    return added ? h : GRAPH_ABSENT;
}

graph_view fuse_add_product(graph *g, const char *name, const model_tensor *matrix, graph_view h, graph_view x)
{
    graph_view w = matrix_for(g, matrix, h);
    if (!w.tensor)
        return GRAPH_ABSENT;
    bool added = graph_try(g, CALL(name, "decode_gemv", h, {0}, w, x), "k=%zu,m=%zu,accumulate=1", w.cols, w.rows);
    return added ? x : GRAPH_ABSENT;
}

graph_view fuse_add_mixture(graph *g, graph_view z, graph_view weights, graph_view x)
{
    if (!g->plan->fuses)
        return GRAPH_ABSENT;
    bool added = graph_try(g, CALL("ffn_residual", "moe_combine", z, weights, x),
                           "hidden=%zu,n_used=%zu,n_tokens=%zu,accumulate=1", x.cols, weights.cols, x.rows);
    return added ? x : GRAPH_ABSENT;
}

graph_view fuse_logits(graph *g, graph_view x)
{
    const model_file *file = g->plan->file;
    graph_view w = matrix_for(g, &file->output, x);
    if (!w.tensor)
        return GRAPH_ABSENT;
    graph_view y = graph_activation(g, 1, w.rows);
    bool added = graph_try(g, CALL("logits", "decode_gemv", x, graph_vector(g, &file->output_norm), w, y),
                           "k=%zu,eps=%.9g,m=%zu,normed=1", w.cols, file->config.norm_eps, w.rows);
    return added ? y : GRAPH_ABSENT;
}
