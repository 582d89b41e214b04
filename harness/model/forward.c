#include "model/forward.h"

#include "model/fuse.h"
#include "model/products.h"
#include "model/schedule.h"

/* The result is padded, for a product. */
static graph_view norm(graph *g, const char *name, const model_tensor *weight, graph_view x)
{
    graph_view y = graph_padded_activation(g, x.rows, x.cols);
    graph_add(g, CALL(name, "rms_norm", x, graph_vector(g, weight), y), "rows=%zu,cols=%zu,eps=%.9g", x.rows, x.cols,
              g->plan->file->config.norm_eps);
    return y;
}

/* An absent `b` adds nothing. */
static graph_view add(graph *g, const char *name, graph_view a, graph_view b)
{
    if (!b.tensor)
        return a;
    graph_view y = graph_activation(g, a.rows, a.cols);
    graph_add(g, CALL(name, "add", a, b, y), "rows=%zu,cols=%zu,broadcast=%d", a.rows, a.cols, b.rows < a.rows);
    return y;
}

static graph_view silu_mul(graph *g, graph_view gate, graph_view up)
{
    graph_view y = graph_padded_activation(g, gate.rows, gate.cols);
    graph_add(g, CALL("hidden", "silu_mul", gate, up, y), "rows=%zu,cols=%zu", gate.rows, gate.cols);
    return y;
}

static graph_view rope(graph *g, const char *name, graph_view x)
{
    const model_config *c = &g->plan->file->config;
    graph_view y = graph_activation(g, x.rows, x.cols), factors = graph_vector(g, &g->plan->file->rope_factors);
    graph_add(g, CALL(name, "rope", x, g->angles, y, factors),
              "n_tokens=%zu,n_heads=%zu,head_dim=%zu,pos=0,half_split=%d,n_rot=%zu,base=%.9g,scaled=%d", x.rows,
              x.cols / c->head_dim, c->head_dim, c->rope_half_split, c->rope_dims, c->rope_base, !!factors.tensor);
    return y;
}

static void store(graph *g, const char *name, graph_view x, graph_cache_kind which)
{
    graph_add(g, CALL(name, "cache_store", x, graph_cache(g, which)), "n_tokens=%zu,width=%zu,pos=0,type=%s", x.rows,
              x.cols, ref_type_names[g->plan->summary.cache]);
}

/* Steps that do not depend on each other stand together, so that they form a wave. */
static graph_view queries(graph *g, const model_layer *layer, graph_view x)
{
    graph_view q = fuse_queries(g, layer, x);
    if (q.tensor)
        return q;
    x = norm(g, "attention_norm", &layer->attention_norm, x);
    q = products_multiply(g, "q", &layer->q, x);
    graph_view k = products_multiply(g, "k", &layer->k, x);
    graph_view v = products_multiply(g, "v", &layer->v, x);
    q = add(g, "q_bias", q, graph_vector(g, &layer->q_bias));
    k = add(g, "k_bias", k, graph_vector(g, &layer->k_bias));
    v = add(g, "v_bias", v, graph_vector(g, &layer->v_bias));
    q = rope(g, "q_rope", q);
    k = rope(g, "k_rope", k);
    store(g, "k_store", k, CACHE_KEYS);
    store(g, "v_store", v, CACHE_VALUES);
    return q;
}

static graph_view attention(graph *g, graph_view q)
{
    const model_config *c = &g->plan->file->config;
    graph_view out = graph_padded_activation(g, q.rows, q.cols);
    graph_add(g, CALL("attention", "attention", q, graph_cache(g, CACHE_KEYS), graph_cache(g, CACHE_VALUES), out),
              "n_tokens=%zu,n_heads=%zu,n_kv_heads=%zu,head_dim=%zu,n_kv=%zu,kv_type=%s", q.rows, c->n_heads,
              c->n_kv_heads, c->head_dim, q.rows, ref_type_names[g->plan->summary.cache]);
    return out;
}

static graph_view add_product(graph *g, const char *name, const char *sum_name, const model_tensor *w, graph_view h,
                              graph_view x)
{
    graph_view sum = fuse_add_product(g, name, w, h, x);
    return sum.tensor ? sum : add(g, sum_name, x, products_multiply(g, name, w, h));
}

static graph_view hidden(graph *g, const model_layer *layer, graph_view x)
{
    graph_view h = fuse_hidden(g, layer, x);
    if (h.tensor)
        return h;
    x = norm(g, "ffn_norm", &layer->ffn_norm, x);
    graph_view gate = products_multiply(g, "gate", &layer->ffn->gate, x);
    graph_view up = products_multiply(g, "up", &layer->ffn->up, x);
    return silu_mul(g, gate, up);
}

static graph_view add_experts(graph *g, const model_layer *layer, graph_view x)
{
    const model_config *c = &g->plan->file->config;
    graph_view normed = norm(g, "ffn_norm", &layer->ffn_norm, x);
    graph_view scores = products_multiply(g, "router", &layer->router, normed);
    graph_view ids = graph_activation(g, x.rows, c->n_experts_used), weights = graph_activation(g, x.rows, ids.cols);
    graph_add(g, CALL("route", "moe_route", scores, {0}, ids, weights),
              "n_tokens=%zu,n_experts=%zu,n_used=%zu,sigmoid=0,biased=0,renormalize=1", x.rows, c->n_experts, ids.cols);
    graph_view gate = products_by_experts(g, "gate", &layer->ffn->gate, ids, normed);
    graph_view up = products_by_experts(g, "up", &layer->ffn->up, ids, normed);
    graph_view z = products_by_experts(g, "down", &layer->ffn->down, ids, silu_mul(g, gate, up));
    graph_view mixture = fuse_add_mixture(g, z, weights, x);
    if (mixture.tensor)
        return mixture;
    mixture = graph_activation(g, x.rows, x.cols);
    graph_add(g, CALL("mixture", "moe_combine", z, weights, mixture), "hidden=%zu,n_used=%zu,n_tokens=%zu", x.cols,
              ids.cols, x.rows);
    return add(g, "ffn_residual", x, mixture);
}

static graph_view logits(graph *g, graph_view x)
{
    const model_file *file = g->plan->file;
    graph_view y = fuse_logits(g, x);
    if (y.tensor)
        return y;
    return products_multiply(g, "logits", &file->output, norm(g, "output_norm", &file->output_norm, x));
}

static void forward_pass(graph *g)
{
    const model_file *file = g->plan->file;
    const model_config *c = &file->config;
    g->tokens = graph_activation(g, 1, g->n_tokens);
    g->angles = graph_activation(g, g->n_tokens, c->rope_dims);

    graph_view x = products_embed(g);
    for (g->layer = 0; g->layer < (int)c->n_layers && !g->error; g->layer++) {
        const model_layer *layer = &file->layers[g->layer];
        x = add_product(g, "o", "attention_residual", &layer->o, attention(g, queries(g, layer, x)), x);
        x = c->n_experts ? add_experts(g, layer, x)
                         : add_product(g, "down", "ffn_residual", &layer->ffn->down, hidden(g, layer, x), x);
    }
    g->layer = -1;

    if (g->output == MODEL_NOTHING)
        return;
    if (g->output != MODEL_ALL_LOGITS)
        x = graph_row(x, x.rows - 1);
    g->result = g->logits = logits(g, x);
    if (g->output == MODEL_ARGMAX) {
        g->result = graph_activation(g, 1, 1);
        graph_add(g, CALL("argmax", "argmax", g->logits, g->result),
                  g->plan->options.checked_argmax ? "rows=1,cols=%zu,checked=1" : "rows=1,cols=%zu", c->vocab);
    }
}

graph *forward_graph(model_plan *plan, size_t n_tokens, model_output output, bool survey, GError **error)
{
    g_autoptr(graph) g = g_new(graph, 1);
    *g = (graph){.plan = plan,
                 .n_tokens = n_tokens,
                 .output = output,
                 .nodes = g_array_new(false, false, sizeof(graph_node)),
                 .activations = g_ptr_array_new_with_free_func(g_free),
                 .slots = g_ptr_array_new(),
                 .layer = -1,
                 .survey = survey};
    forward_pass(g);
    if (g->error) {
        g_propagate_error(error, g->error);
        return NULL;
    }
    schedule_graph(g);
    return g_steal_pointer(&g);
}
