#include "model/block/attention.h"

#include "model/block/rope.h"
#include "model/block/steps.h"
#include "model/block/trunk.h"
#include "model/load/settings.h"
#include "model/products.h"

void attention_read_config(model_source *s)
{
    model_config *c = &s->model->config;
    c->n_heads = settings_size(s, "num_attention_heads", "attention.head_count", 0, SETTINGS_MAX_HEADS);
    c->n_kv_heads = settings_count(s, "num_key_value_heads", "attention.head_count_kv", 0, c->n_heads);
    c->n_kv_heads = c->n_kv_heads ? c->n_kv_heads : c->n_heads;
    if (c->n_heads % c->n_kv_heads)
        source_fail(s, "%zu KV heads do not divide %zu heads", c->n_kv_heads, c->n_heads);
    if (c->dim % c->n_heads && !settings_has(s, "head_dim", "attention.key_length"))
        source_fail(s, "%zu heads do not divide the width %zu", c->n_heads, c->dim);
    c->head_dim = settings_size(s, "head_dim", "attention.key_length", c->dim / c->n_heads, SETTINGS_MAX_HEAD_DIM);
    if (c->head_dim % 2)
        source_fail(s, "RoPE turns pairs, and cannot turn a head of %zu values", c->head_dim);
    rope_read(s, c->head_dim);
}

void attention_read(model_source *s, model_layer *layer, size_t q_parts)
{
    const model_config *c = &s->model->config;
    size_t all_heads = c->n_heads * c->head_dim, kv_heads = c->n_kv_heads * c->head_dim;
    size_t queries = q_parts * all_heads;
    source_split(
        s, "attn_qkv.weight", c->dim,
        (source_part[]){{"attn_q.weight", queries}, {"attn_k.weight", kv_heads}, {"attn_v.weight", kv_heads}, {0}});
    source_split(s, "attn_qkv.bias", 1,
                 (source_part[]){{"attn_q.bias", queries}, {"attn_k.bias", kv_heads}, {"attn_v.bias", kv_heads}, {0}});
    layer->attention_norm = source_norm(s, "input_layernorm.weight", "attn_norm.weight", c->dim);
    layer->q = source_matrix(s, "self_attn.q_proj.weight", "attn_q.weight", queries, c->dim);
    layer->k = source_matrix(s, "self_attn.k_proj.weight", "attn_k.weight", kv_heads, c->dim);
    layer->v = source_matrix(s, "self_attn.v_proj.weight", "attn_v.weight", kv_heads, c->dim);
    layer->o = source_matrix(s, "self_attn.o_proj.weight", "attn_output.weight", c->dim, all_heads);
    layer->q_bias = source_bias(s, "self_attn.q_proj.bias", "attn_q.bias", queries);
    layer->k_bias = source_bias(s, "self_attn.k_proj.bias", "attn_k.bias", kv_heads);
    layer->v_bias = source_bias(s, "self_attn.v_proj.bias", "attn_v.bias", kv_heads);
    layer->o_bias = source_bias(s, "self_attn.o_proj.bias", "attn_output.bias", c->dim);
}

void attention_read_head_norms(model_source *s, model_layer *layer)
{
    size_t head_dim = s->model->config.head_dim;
    layer->q_norm = source_norm(s, "self_attn.q_norm.weight", "attn_q_norm.weight", head_dim);
    layer->k_norm = source_norm(s, "self_attn.k_norm.weight", "attn_k_norm.weight", head_dim);
}

void attention_read_window(model_source *s, model_layer *layer, bool usually)
{
    size_t window = settings_count(s, "sliding_window", "attention.sliding_window", 0, SETTINGS_MAX_CONTEXT);
    if (settings_layer_is(s, "sliding_attention", "full_attention", "attention.sliding_window_pattern", usually))
        layer->window = window;
}

void attention_read_late_window(model_source *s, model_layer *layer)
{
    if (settings_flag(s, "use_sliding_window", NULL, !s->is_folder))
        attention_read_window(s, layer,
                              (size_t)s->layer >= settings_count(s, "max_window_layers", NULL, 0, UINT32_MAX));
}

bool attention_slides_by_period(model_source *s, size_t period)
{
    if (!json_is_array(settings_value(s, NULL, "attention.sliding_window_pattern")))
        period = settings_size(s, "sliding_window_pattern", "attention.sliding_window_pattern", period, UINT32_MAX);
    return (size_t)(s->layer + 1) % period != 0;
}

void attention_store(graph *g, const char *name, graph_view x, graph_view cache)
{
    graph_add(g, CALL(name, "cache_store", x, cache), "n_tokens=%zu,width=%zu,pos=0,type=%s", x.rows, x.cols,
              ref_type_names[g->plan->summary.cache]);
}

/* Only the forms that matter are named, so that kernels which know none of them can take the rest. */
static char *forms_of(const graph *g, const model_layer *layer, size_t head_dim, size_t v_head_dim)
{
    const model_config *c = graph_config(g);
    GString *forms = g_string_new(NULL);
    if (c->attention_scale != 0)
        g_string_append_printf(forms, ",scale=%.9g", c->attention_scale);
    if (c->attention_cap != 0)
        g_string_append_printf(forms, ",soft_cap=%.9g", c->attention_cap);
    if (layer->window && layer->window < g->plan->summary.context)
        g_string_append_printf(forms, ",window=%zu", layer->window);
    if (layer->sinks.rows)
        g_string_append(forms, ",with_sinks=1");
    if (v_head_dim != head_dim)
        g_string_append_printf(forms, ",v_head_dim=%zu", v_head_dim);
    return g_string_free(forms, false);
}

graph_view attention_attend(graph *g, const model_layer *layer, graph_view q, graph_view keys, graph_view values)
{
    const model_config *c = graph_config(g);
    size_t head_dim = keys.cols / c->n_kv_heads, v_head_dim = values.cols / c->n_kv_heads;
    graph_view out = graph_padded_activation(g, q.rows, c->n_heads * v_head_dim),
               sinks = graph_vector(g, &layer->sinks);
    graph_view mask = GRAPH_ABSENT, slopes = GRAPH_ABSENT, pages = GRAPH_ABSENT;
    g_autofree char *forms = forms_of(g, layer, head_dim, v_head_dim);
    graph_add(g, CALL("attention", "attention", q, keys, values, out, mask, slopes, pages, sinks),
              "n_tokens=%zu,n_heads=%zu,n_kv_heads=%zu,head_dim=%zu,n_kv=%zu,kv_type=%s%s", q.rows, c->n_heads,
              c->n_kv_heads, head_dim, q.rows, ref_type_names[g->plan->summary.cache], forms);
    return out;
}

static graph_view cache(graph *g, const char *name)
{
    const model_config *c = graph_config(g);
    return graph_cache(g, name, c->n_kv_heads * c->head_dim);
}

/* Steps that do not depend on each other stand together, so that they form a wave. */
graph_view attention_heads_of_normed(graph *g, const model_layer *layer, graph_view normed)
{
    size_t head_dim = graph_config(g)->head_dim;
    graph_view keys = cache(g, "keys"), values = cache(g, "values");
    graph_view q = products_multiply(g, "q", &layer->q, normed);
    graph_view k = products_multiply(g, "k", &layer->k, normed);
    graph_view v = products_multiply(g, "v", &layer->v, normed);
    q = step_add(g, "q_bias", q, graph_vector(g, &layer->q_bias));
    k = step_add(g, "k_bias", k, graph_vector(g, &layer->k_bias));
    v = step_add(g, "v_bias", v, graph_vector(g, &layer->v_bias));
    q = step_head_norm(g, "q_norm", &layer->q_norm, q);
    k = step_head_norm(g, "k_norm", &layer->k_norm, k);
    q = rope_turn(g, "q_rope", layer, q, head_dim);
    k = rope_turn(g, "k_rope", layer, k, head_dim);
    attention_store(g, "k_store", k, keys);
    attention_store(g, "v_store", v, values);
    return attention_attend(g, layer, q, keys, values);
}

graph_view attention_heads(graph *g, const model_layer *layer, graph_view x)
{
    return attention_heads_of_normed(g, layer, step_norm(g, "attention_norm", &layer->attention_norm, x));
}

graph_view attention_add_output(graph *g, const model_layer *layer, graph_view heads, graph_view x)
{
    heads = trunk_drop_unused_tokens(g, heads);
    x = trunk_drop_unused_tokens(g, x);
    return step_add(g, "attention_residual", x, step_linear(g, "o", &layer->o, &layer->o_bias, heads));
}

graph_view attention_add(graph *g, const model_layer *layer, graph_view x)
{
    return attention_add_output(g, layer, attention_heads(g, layer, x), x);
}
