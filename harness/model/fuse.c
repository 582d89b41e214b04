/* Nodes that do the work of several, and so save barriers. With all of them a dense layer decodes in five. */
#include "model/forward.h"

static bool add_mixture(graph *g, graph_view z, graph_view weights, graph_view x, graph_view *out)
{
    *out = x;
    return graph_try(g, CALL("ffn_residual", "moe_combine", {z, weights, x}),
                     "hidden=%zu,n_used=%zu,n_tokens=%zu,accumulate=1", x.cols, weights.cols, x.rows);
}

/* The matrix, if a decode op may multiply `x` by it: one token, Q4_0 and no padding. Else it is absent. */
static graph_view matrix_for(graph *g, const model_tensor *matrix, graph_view x)
{
    if (x.rows > 1 || g->plan->options.activations != MODEL_ACTIVATIONS_Q8)
        return (graph_view){0};
    graph_view w = forward_matrix(g, &matrix, 1);
    return w.tensor->weight.type == REF_Q4_0 && w.cols == x.cols ? w : (graph_view){0};
}

/* The decode ops quantise by definition, so their kernels declare no rounding. */
static bool quantizes(graph *g, bool added)
{
    g->narrowest = added ? REF_ROUND_Q8 : g->narrowest;
    return added;
}

static bool queries(graph *g, const model_layer *layer, graph_view x, graph_view *out)
{
    const model_config *c = &g->plan->file->config;
    graph_view wq = matrix_for(g, &layer->q, x), wk = matrix_for(g, &layer->k, x), wv = matrix_for(g, &layer->v, x);
    bool biased = layer->q_bias.rows || layer->k_bias.rows || layer->v_bias.rows;
    if (!wq.tensor || !wk.tensor || !wv.tensor || biased || c->rope_dims != c->head_dim)
        return false;
    graph_view norm = forward_vector(g, &layer->attention_norm), keys = graph_cache(g, 0), values = graph_cache(g, 1);
    graph_view factors = forward_vector(g, &g->plan->file->rope_factors);
    *out = graph_activation(g, 1, wq.rows);
    const graph_call *call =
        CALL("qkv", "decode_qkv", {x, norm, wq, wk, wv, g->angles, *out, keys, values, factors}, {"pos"});
    return quantizes(g, graph_try(g, call,
                                  "k=%zu,eps=%.9g,n_heads=%zu,n_kv_heads=%zu,head_dim=%zu,pos=0,half_split=%d,"
                                  "base=%.9g,scaled=%d,kv_type=%s",
                                  x.cols, c->norm_eps, c->n_heads, c->n_kv_heads, c->head_dim, c->rope_half_split,
                                  c->rope_base, !!factors.tensor, ref_type_names[g->plan->summary.cache]));
}

static bool hidden(graph *g, const model_layer *layer, graph_view x, graph_view *out)
{
    graph_view gate = matrix_for(g, &layer->ffn->gate, x), up = matrix_for(g, &layer->ffn->up, x);
    if (!gate.tensor || !up.tensor)
        return false;
    *out = graph_padded_activation(g, 1, gate.rows);
    const graph_call *call = CALL("hidden", "decode_swiglu", {x, forward_vector(g, &layer->ffn_norm), gate, up, *out});
    return quantizes(g, graph_try(g, call, "k=%zu,eps=%.9g,m=%zu", x.cols, g->plan->file->config.norm_eps, gate.rows));
}

static bool add_product(graph *g, const char *name, const model_tensor *matrix, graph_view h, graph_view x,
                        graph_view *out)
{
    graph_view w = matrix_for(g, matrix, h);
    *out = x;
    return w.tensor && quantizes(g, graph_try(g, CALL(name, "decode_gemv", {h, {0}, w, x}), "k=%zu,m=%zu,accumulate=1",
                                              w.cols, w.rows));
}

static bool logits(graph *g, graph_view x, graph_view *out)
{
    const model_file *file = g->plan->file;
    graph_view w = matrix_for(g, &file->output, x);
    if (!w.tensor)
        return false;
    *out = graph_activation(g, 1, w.rows);
    const graph_call *call = CALL("logits", "decode_gemv", {x, forward_vector(g, &file->output_norm), w, *out});
    return quantizes(g, graph_try(g, call, "k=%zu,eps=%.9g,m=%zu,normed=1", w.cols, file->config.norm_eps, w.rows));
}

const forward_fusions forward_fused = {queries, hidden, add_product, add_mixture, logits};
