/* Qwen3.5 has the gated delta rule in place of attention in three layers of four: each head keeps a matrix that maps
 * keys to values, which fades, and which each token corrects. Its attention has a gate on each value. */
#include <math.h>

#include "model/block/attention.h"
#include "model/block/experts.h"
#include "model/block/feed_forward.h"
#include "model/block/steps.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/load/settings.h"
#include "model/load/tensor_view.h"
#include "model/products.h"

enum { QUERY, KEY, VALUE, PART_COUNT }; /* in the order of the file's rows */
enum { MAX_TAPS = 64 };

typedef struct {
    size_t n_k_heads, n_v_heads, k_dim, v_dim, taps;
    bool tiled_heads; /* GGUF reorders the value heads, so that the key heads serve them in turn */
} delta_sizes;

typedef struct {
    model_tensor gate, gate_bias; /* of what the heads give, in either kind of layer */
    model_tensor shared_gate;
    /* The delta rule's. The layer's `attention_norm` comes before it, and its `o` after. */
    model_tensor parts[PART_COUNT], taps[PART_COUNT];
    model_tensor decay, decay_rate, decay_bias, beta, head_norm;
} qwen35_layer;

static graph_view unit_length(graph *g, const char *name, graph_view x, size_t head_dim)
{
    graph_view heads = step_reshape(g, x, head_dim), y = graph_activation(g, heads.rows, head_dim);
    graph_add(g, CALL(name, "l2_norm", heads, y), "rows=%zu,cols=%zu", y.rows, y.cols);
    return step_reshape(g, y, x.cols);
}

static graph_view delta_rule(graph *g, const qwen35_layer *own, graph_view normed)
{
    const delta_sizes *sizes = g->plan->file->own;
    graph_view q = products_multiply(g, "q", &own->parts[QUERY], normed);
    graph_view k = products_multiply(g, "k", &own->parts[KEY], normed);
    graph_view v = products_multiply(g, "v", &own->parts[VALUE], normed);
    graph_view a = products_multiply(g, "decay", &own->decay, normed);
    graph_view b = products_multiply(g, "beta", &own->beta, normed);
    q = step_convolve(g, "q_conv", &own->taps[QUERY], NULL, q, true);
    k = step_convolve(g, "k_conv", &own->taps[KEY], NULL, k, true);
    v = step_convolve(g, "v_conv", &own->taps[VALUE], NULL, v, true);

    graph_view decay = graph_activation(g, a.rows, a.cols), beta = graph_activation(g, a.rows, a.cols);
    graph_view rate = graph_vector(g, &own->decay_rate), bias = graph_vector(g, &own->decay_bias);
    graph_add(g, CALL("delta_gates", "delta_gates", a, b, rate, bias, decay, beta), "n_tokens=%zu,n_heads=%zu", a.rows,
              a.cols);
    q = unit_length(g, "q_norm", q, sizes->k_dim);
    k = unit_length(g, "k_norm", k, sizes->k_dim);

    graph_view state = graph_state(g, "delta", v.cols, sizes->k_dim), out = graph_activation(g, v.rows, v.cols);
    graph_add(g, CALL("delta", "gated_delta", q, k, v, decay, beta, state, out),
              "n_tokens=%zu,n_k_heads=%zu,n_v_heads=%zu,k_dim=%zu,v_dim=%zu,tiled_heads=%d", v.rows, sizes->n_k_heads,
              sizes->n_v_heads, sizes->k_dim, sizes->v_dim, sizes->tiled_heads);
    return out;
}

static graph_view gated_norm(graph *g, const model_tensor *weight, graph_view x, graph_view gate)
{
    graph_view heads = step_reshape(g, x, weight->cols), y = graph_activation(g, heads.rows, heads.cols);
    graph_add(g, CALL("gated_norm", "gated_norm", heads, step_reshape(g, gate, y.cols), graph_vector(g, weight), y),
              "rows=%zu,cols=%zu,eps=%.9g", y.rows, y.cols, graph_config(g)->norm_eps);
    return step_reshape(g, y, x.cols);
}

static graph_view gated_heads(graph *g, const model_layer *layer, graph_view x)
{
    const qwen35_layer *own = layer->own;
    graph_view normed = step_norm(g, "attention_norm", &layer->attention_norm, x);
    graph_view gate = step_linear(g, "head_gate", &own->gate, &own->gate_bias, normed);
    if (own->head_norm.rows)
        return gated_norm(g, &own->head_norm, delta_rule(g, own, normed), gate);
    return step_combine(g, "gated_attention", "sigmoid_mul", gate, attention_heads_of_normed(g, layer, normed));
}

/* Beside the chosen experts there is a shared one, with a gate of its own. */
static graph_view add_experts(graph *g, const model_layer *layer, graph_view x)
{
    const qwen35_layer *own = layer->own;
    graph_view normed = step_norm(g, "ffn_norm", &layer->ffn_norm, x);
    graph_view gate = products_multiply(g, "shared_gate", &own->shared_gate, normed);
    graph_view shared = feed_forward(g, &layer->ffn, "silu_mul", normed), gated = graph_activation(g, x.rows, x.cols);
    graph_add(g, CALL("gated_shared", "sigmoid_mul", gate, shared, gated), "rows=%zu,cols=%zu,broadcast=1", x.rows,
              x.cols);
    return step_add(g, "shared_residual", experts_add(g, layer, normed, x), gated);
}

static void forward(graph *g)
{
    graph_view x = products_embed(g);
    for (const model_layer *layer; (layer = trunk_next_layer(g));) {
        x = attention_add_output(g, layer, gated_heads(g, layer, x), x);
        x = layer->experts.router.rows ? add_experts(g, layer, x) : feed_forward_add(g, layer, x);
    }
    trunk_finish(g, x, 0);
}

static void read_sizes(model_source *s, delta_sizes *sizes)
{
    sizes->n_k_heads = settings_size(s, "linear_num_key_heads", "ssm.group_count", 0, SETTINGS_MAX_HEADS);
    sizes->n_v_heads = settings_size(s, "linear_num_value_heads", "ssm.time_step_rank", 0, SETTINGS_MAX_HEADS);
    sizes->k_dim = settings_size(s, "linear_key_head_dim", "ssm.state_size", 0, SETTINGS_MAX_HEAD_DIM);
    size_t heads_in_value = s->is_folder ? 1 : sizes->n_v_heads; /* GGUF gives the width of all heads together */
    size_t width =
        settings_size(s, "linear_value_head_dim", "ssm.inner_size", 0, heads_in_value * SETTINGS_MAX_HEAD_DIM);
    sizes->v_dim = MAX(width / heads_in_value, 1);
    sizes->taps = settings_size(s, "linear_conv_kernel_dim", "ssm.conv_kernel", 0, MAX_TAPS);
    sizes->tiled_heads = !s->is_folder;
    if (sizes->n_v_heads % sizes->n_k_heads)
        source_fail(s, "%zu key heads do not divide %zu value heads", sizes->n_k_heads, sizes->n_v_heads);
}

static float rate_of_logarithm(float logarithm)
{
    return -expf(logarithm);
}

static model_tensor read_vector(model_source *s, const char *folder, const char *gguf, size_t cols, float typical)
{
    return source_tensor(s, (tensor_spec){folder, gguf, .rows = 1, .cols = cols, .typical = typical});
}

static void read_delta_rule(model_source *s, const delta_sizes *sizes, model_layer *layer, qwen35_layer *own)
{
    size_t dim = s->model->config.dim, heads = sizes->n_v_heads;
    size_t keys = sizes->n_k_heads * sizes->k_dim, values = heads * sizes->v_dim, channels = 2 * keys + values;
    source_split(s, "attn_qkv_gate.weight", dim,
                 (source_part[]){{"attn_qkv.weight", channels}, {"attn_gate.weight", values}, {0}});
    source_split(s, "ssm_beta_alpha.weight", dim,
                 (source_part[]){{"ssm_beta.weight", heads}, {"ssm_alpha.weight", heads}, {0}});
    layer->attention_norm = source_norm(s, "input_layernorm.weight", "attn_norm.weight", dim);
    model_tensor all = source_matrix(s, "linear_attn.in_proj_qkv.weight", "attn_qkv.weight", channels, dim);
    model_tensor taps = source_tensor(s, (tensor_spec){"linear_attn.conv1d.weight", "ssm_conv1d.weight",
                                                       .rows = channels, .cols = sizes->taps, .unquantized = true});
    for (size_t i = 0; i < PART_COUNT; i++) {
        view_runs rows = {.first = i * keys, .count = i == VALUE ? values : keys};
        own->parts[i] = view_rows(s->model, all, rows);
        own->taps[i] = view_rows(s->model, taps, rows);
    }
    own->gate = source_matrix(s, "linear_attn.in_proj_z.weight", "attn_gate.weight", values, dim);
    own->beta = source_matrix(s, "linear_attn.in_proj_b.weight", "ssm_beta.weight", heads, dim);
    own->decay = source_matrix(s, "linear_attn.in_proj_a.weight", "ssm_alpha.weight", heads, dim);
    own->decay_bias = read_vector(s, "linear_attn.dt_bias", "ssm_dt.bias", heads, -2);
    own->decay_rate = read_vector(s, "linear_attn.A_log", "ssm_a", heads, -1);
    if (s->is_folder)
        own->decay_rate = view_mapped(s->model, own->decay_rate, rate_of_logarithm);
    own->head_norm = read_vector(s, "linear_attn.norm.weight", "ssm_norm.weight", sizes->v_dim, 1);
    layer->o = source_matrix(s, "linear_attn.out_proj.weight", "ssm_out.weight", dim, values);
}

/* Q's matrix gives each head's query, and then its gate. */
static void read_attention(model_source *s, model_layer *layer, qwen35_layer *own)
{
    size_t head_dim = s->model->config.head_dim;
    attention_read(s, layer, 2);
    attention_read_head_norms(s, layer);
    const view_runs queries = {.count = head_dim, .period = 2 * head_dim};
    const view_runs gates = {.first = head_dim, .count = head_dim, .period = 2 * head_dim};
    own->gate = view_rows(s->model, layer->q, gates);
    own->gate_bias = view_columns(s->model, layer->q_bias, gates);
    layer->q = view_rows(s->model, layer->q, queries);
    layer->q_bias = view_columns(s->model, layer->q_bias, queries);
}

static void read_experts(model_source *s, model_layer *layer, qwen35_layer *own)
{
    experts_read(s, layer);
    feed_forward_read_shared(s, layer,
                             settings_size(s, "shared_expert_intermediate_size", "expert_shared_feed_forward_length", 0,
                                           SETTINGS_MAX_HIDDEN));
    own->shared_gate =
        source_matrix(s, "mlp.shared_expert_gate.weight", "ffn_gate_inp_shexp.weight", 1, s->model->config.dim);
}

static void read_layers(model_source *s)
{
    static const char *const renames[] = {"shared_experts.", "shared_expert.", NULL};
    const model_config *c = &s->model->config;
    s->renames = renames;
    s->norms_from_zero = true;
    source_leave_out(s, "model.visual.");
    source_leave_out(s, "mtp.");
    trunk_read(s);
    attention_read_config(s);
    delta_sizes *sizes = s->model->own = MODEL_NEW(s->model, delta_sizes, 1);
    read_sizes(s, sizes);
    size_t period = settings_size(s, "full_attention_interval", "full_attention_interval", 4, UINT32_MAX);
    for (model_layer *layer; (layer = trunk_read_next_layer(s));) {
        qwen35_layer *own = layer->own = MODEL_NEW(s->model, qwen35_layer, 1);
        bool usually = (size_t)(s->layer + 1) % period != 0;
        if (settings_layer_is(s, "linear_attention", "full_attention", "attention.recurrent_layers", usually))
            read_delta_rule(s, sizes, layer, own);
        else
            read_attention(s, layer, own);
        layer->ffn_norm = source_norm(s, "post_attention_layernorm.weight", "post_attention_norm.weight", c->dim);
        if (c->n_experts)
            read_experts(s, layer, own);
        else
            feed_forward_read(s, layer);
    }
}

static void read_dense(model_source *s)
{
    feed_forward_read_config(s);
    read_layers(s);
}

static void read_moe(model_source *s)
{
    experts_read_config(s);
    read_layers(s);
}

#define DEFAULTS                                                                                                       \
    "head_dim=256 partial_rotary_factor=0.25 linear_conv_kernel_dim=4 linear_key_head_dim=128 "                        \
    "linear_value_head_dim=128 linear_num_key_heads=16 linear_num_value_heads=32 max_position_embeddings=32768"
#define TINY                                                                                                           \
    "embedding_length=64 block_count=2 full_attention_interval=2 attention.head_count=4 attention.head_count_kv=2 "    \
    "attention.key_length=32 rope.dimension_count=8 ssm.conv_kernel=4 ssm.state_size=16 ssm.group_count=2 "            \
    "ssm.time_step_rank=4 ssm.inner_size=128 vocab_size=512 context_length=512"
#define REAL                                                                                                           \
    "attention.head_count=16 attention.key_length=256 attention.layer_norm_rms_epsilon=1e-6 rope.dimension_count=64 "  \
    "rope.freq_base=1e7 ssm.conv_kernel=4 ssm.state_size=128 ssm.group_count=16 ssm.time_step_rank=32 "                \
    "ssm.inner_size=4096 vocab_size=248320 context_length=262144"

const model_architecture architecture_qwen3_5 = {
    .name = "qwen3_5_text",
    .outer_name = "qwen3_5",
    .gguf_name = "qwen35",
    .defaults = DEFAULTS,
    .partial_rope = true,
    .read = read_dense,
    .forward = forward,
    .presets =
        (const model_preset[]){
            {"tiny-qwen3.5", TINY " feed_forward_length=192"},
            {"qwen3.5-9b",
             REAL " embedding_length=4096 feed_forward_length=12288 block_count=32 attention.head_count_kv=4",
             REF_Q4_0},
            {0},
        },
};

const model_architecture architecture_qwen3_5_moe = {
    .name = "qwen3_5_moe_text",
    .outer_name = "qwen3_5_moe",
    .gguf_name = "qwen35moe",
    .defaults = DEFAULTS,
    .partial_rope = true,
    .read = read_moe,
    .forward = forward,
    .presets =
        (const model_preset[]){
            {"tiny-qwen3.5-moe", TINY
             " expert_count=16 expert_used_count=4 expert_feed_forward_length=32 expert_shared_feed_forward_length=32"},
            {"qwen3.5-35b-a3b",
             REAL " embedding_length=2048 block_count=40 attention.head_count_kv=2 expert_count=256 "
                  "expert_used_count=8 expert_feed_forward_length=512 expert_shared_feed_forward_length=512",
             REF_Q4_0},
            {0},
        },
};
