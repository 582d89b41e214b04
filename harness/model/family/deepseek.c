/* DeepSeek V3 caches one short latent vector for each token, from which every head's keys and values could be made.
 * They never are: the matrix that would make the keys is applied to the queries, and the one for the values to what
 * attention gives. So attention has one KV head, whose value is the start of its key. Its router picks groups of
 * experts first, and every token also goes through a shared network. */
#include <math.h>

#include "model/block/attention.h"
#include "model/block/experts.h"
#include "model/block/feed_forward.h"
#include "model/block/rope.h"
#include "model/block/steps.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/load/settings.h"
#include "model/load/tensor_view.h"
#include "model/products.h"

/* The norms of the latent vectors have it, whatever the model's other norms have. */
static const float LATENT_EPS = 1e-6F;

enum { GATING_SIGMOID = 2 }; /* in GGUF, where 1 is a softmax */

typedef struct {
    size_t q_rank, kv_rank;                /* of the latent vectors; without a q_rank, queries come straight from x */
    size_t plain_dims, turned_dims, v_dim; /* a head's key has a plain part, and one that RoPE turns */
    model_tensor head_numbers;             /* 0, 1, 2, ... in every row */
} latent_sizes;

typedef struct {
    model_tensor q_down, q_down_bias, q_norm;
    model_tensor q_plain, q_turned; /* of all heads */
    model_tensor kv_down, kv_down_bias, kv_norm;
    model_tensor k_turned, k_turned_bias; /* which all heads share */
    model_tensor *k_up, *v_up;            /* for each head: kv_rank x plain_dims, and v_dim x kv_rank */
} latent_attention;

/* Each head of `x` by its own matrix, with a row of the result for each head. */
static graph_view multiply_heads(graph *g, const char *name, const model_tensor *matrices, graph_view x)
{
    const latent_sizes *sizes = g->plan->file->own;
    model_weight numbers = weight_of(&sizes->head_numbers, REF_I32);
    numbers.rows = x.rows;
    return products_by_choice(g, name, matrices, numbers.cols, graph_weight(g, numbers),
                              step_reshape(g, x, matrices->cols));
}

static graph_view queries(graph *g, const model_layer *layer, graph_view x)
{
    const latent_sizes *sizes = g->plan->file->own;
    const latent_attention *a = layer->own;
    if (sizes->q_rank)
        x = step_norm_with(g, "q_norm", &a->q_norm, step_linear(g, "q_down", &a->q_down, &a->q_down_bias, x),
                           LATENT_EPS);
    graph_view plain = products_multiply(g, "q", &a->q_plain, x);
    graph_view turned = products_multiply(g, "q_turned", &a->q_turned, x);
    graph_view latent = multiply_heads(g, "q_latent", a->k_up, plain);
    turned = rope_turn(g, "q_rope", layer, turned, sizes->turned_dims);
    graph_view heads = step_concatenate(g, "q_join", latent, step_reshape(g, turned, sizes->turned_dims));
    return step_reshape(g, heads, graph_config(g)->n_heads * heads.cols);
}

static graph_view keys(graph *g, const model_layer *layer, graph_view x)
{
    const latent_attention *a = layer->own;
    graph_view latent = step_linear(g, "kv_down", &a->kv_down, &a->kv_down_bias, x);
    graph_view turned = step_linear(g, "k_turned", &a->k_turned, &a->k_turned_bias, x);
    latent = step_norm_with(g, "kv_norm", &a->kv_norm, latent, LATENT_EPS);
    turned = rope_turn(g, "k_rope", layer, turned, turned.cols);
    return step_concatenate(g, "k_join", latent, turned);
}

static graph_view add_attention(graph *g, const model_layer *layer, graph_view x)
{
    const latent_sizes *sizes = g->plan->file->own;
    const latent_attention *a = layer->own;
    graph_view normed = step_norm(g, "attention_norm", &layer->attention_norm, x);
    graph_view cache = graph_cache(g, "latent", sizes->kv_rank + sizes->turned_dims);
    graph_view q = queries(g, layer, normed);
    attention_store(g, "kv_store", keys(g, layer, normed), cache);
    graph_view latent = attention_attend(g, layer, q, cache, graph_cache_start(g, cache, sizes->kv_rank));
    graph_view heads = multiply_heads(g, "v", a->v_up, latent);
    return attention_add_output(g, layer, step_reshape(g, heads, layer->o.cols), x);
}

static graph_view add_experts(graph *g, const model_layer *layer, graph_view x)
{
    graph_view normed = step_norm(g, "ffn_norm", &layer->ffn_norm, x);
    /* First, so that nothing needs x once the chosen experts have added to it. */
    graph_view shared = layer->ffn.up.rows ? feed_forward(g, &layer->ffn, "silu_mul", normed) : GRAPH_ABSENT;
    return step_add(g, "shared_residual", experts_add(g, layer, normed, x), shared);
}

static void forward(graph *g)
{
    graph_view x = products_embed(g);
    for (const model_layer *layer; (layer = trunk_next_layer(g));) {
        x = add_attention(g, layer, x);
        x = layer->experts.router.rows ? add_experts(g, layer, x) : feed_forward_add(g, layer, x);
    }
    trunk_finish(g, x, 0);
}

static void count_heads(const model_tensor *tensor, uint64_t row G_GNUC_UNUSED, uint8_t *data)
{
    for (uint64_t head = 0; head < tensor->cols; head++)
        ref_store(REF_I32, data, head, (double)head);
}

static void read_sizes(model_source *s, latent_sizes *sizes)
{
    model_config *c = &s->model->config;
    c->n_heads = settings_size(s, "num_attention_heads", "attention.head_count", 0, SETTINGS_MAX_HEADS);
    c->n_kv_heads = 1;
    sizes->q_rank = settings_count(s, "q_lora_rank", "attention.q_lora_rank", 0, SETTINGS_MAX_WIDTH);
    sizes->kv_rank = settings_size(s, "kv_lora_rank", "attention.kv_lora_rank", 0, SETTINGS_MAX_HEAD_DIM);
    sizes->turned_dims = settings_size(s, "qk_rope_head_dim", "rope.dimension_count", 0, SETTINGS_MAX_HEAD_DIM);
    sizes->v_dim =
        settings_size(s, "v_head_dim", "attention.value_length_mla|attention.value_length", 0, SETTINGS_MAX_HEAD_DIM);
    size_t stated =
        settings_size(s, "qk_nope_head_dim", "attention.key_length_mla|attention.key_length", 0, SETTINGS_MAX_HEAD_DIM);
    c->head_dim = s->is_folder ? stated + sizes->turned_dims : stated;
    if (c->head_dim <= sizes->turned_dims)
        source_fail(s, "RoPE turns %zu values of a key of %zu", sizes->turned_dims, c->head_dim);
    sizes->plain_dims = c->head_dim - MIN(sizes->turned_dims, c->head_dim);
    sizes->head_numbers = (model_tensor){.type = REF_I32,
                                         .rows = SETTINGS_MAX_CONTEXT,
                                         .cols = c->n_heads,
                                         .make_row = count_heads,
                                         .name = "the heads' numbers"};
    model_rope *rope = rope_read(s, sizes->turned_dims);
    rope->half_split = !settings_flag(s, "rope_interleave", NULL, true);
    c->attention_scale = (float)(rope_score_factor(s) / sqrt((double)c->head_dim));
}

/* A folder, and an older GGUF file, keep each head's two matrices in one, the keys' not yet transposed. */
static void read_head_matrices(model_source *s, const latent_sizes *sizes, latent_attention *a)
{
    size_t n_heads = s->model->config.n_heads, each = sizes->plain_dims + sizes->v_dim;
    if (!s->is_folder && !source_peek(s, NULL, "attn_kv_b.weight")) {
        a->k_up = source_stack(
            s, (tensor_spec){.gguf = "attn_k_b.weight", .rows = sizes->kv_rank, .cols = sizes->plain_dims}, n_heads);
        a->v_up = source_stack(
            s, (tensor_spec){.gguf = "attn_v_b.weight", .rows = sizes->v_dim, .cols = sizes->kv_rank}, n_heads);
        return;
    }
    model_tensor all =
        source_matrix(s, "self_attn.kv_b_proj.weight", "attn_kv_b.weight", n_heads * each, sizes->kv_rank);
    a->k_up = MODEL_NEW(s->model, model_tensor, n_heads);
    a->v_up = MODEL_NEW(s->model, model_tensor, n_heads);
    for (size_t h = 0; h < n_heads; h++) {
        view_runs of_keys = {.first = h * each, .count = sizes->plain_dims};
        view_runs of_values = {.first = h * each + sizes->plain_dims, .count = sizes->v_dim};
        a->k_up[h] = view_transposed(s->model, view_rows(s->model, all, of_keys));
        a->v_up[h] = view_rows(s->model, all, of_values);
    }
}

static void read_queries(model_source *s, const latent_sizes *sizes, latent_attention *a)
{
    const model_config *c = &s->model->config;
    size_t rows = c->n_heads * c->head_dim;
    model_tensor q;
    if (sizes->q_rank) {
        a->q_down = source_matrix(s, "self_attn.q_a_proj.weight", "attn_q_a.weight", sizes->q_rank, c->dim);
        a->q_down_bias = source_bias(s, "self_attn.q_a_proj.bias", "attn_q_a.bias", sizes->q_rank);
        a->q_norm = source_norm(s, "self_attn.q_a_layernorm.weight", "attn_q_a_norm.weight", sizes->q_rank);
        q = source_matrix(s, "self_attn.q_b_proj.weight", "attn_q_b.weight", rows, sizes->q_rank);
    } else {
        q = source_matrix(s, "self_attn.q_proj.weight", "attn_q.weight", rows, c->dim);
    }
    a->q_plain = view_rows(s->model, q, (view_runs){.count = sizes->plain_dims, .period = c->head_dim});
    a->q_turned = view_rows(
        s->model, q, (view_runs){.first = sizes->plain_dims, .count = sizes->turned_dims, .period = c->head_dim});
}

static void read_attention(model_source *s, const latent_sizes *sizes, model_layer *layer)
{
    const model_config *c = &s->model->config;
    latent_attention *a = layer->own = MODEL_NEW(s->model, latent_attention, 1);
    layer->attention_norm = source_norm(s, "input_layernorm.weight", "attn_norm.weight", c->dim);
    read_queries(s, sizes, a);

    const view_runs latent = {.count = sizes->kv_rank}, turned = {.first = sizes->kv_rank, .count = sizes->turned_dims};
    size_t rows = latent.count + turned.count;
    model_tensor kv = source_matrix(s, "self_attn.kv_a_proj_with_mqa.weight", "attn_kv_a_mqa.weight", rows, c->dim);
    model_tensor bias = source_bias(s, "self_attn.kv_a_proj_with_mqa.bias", "attn_kv_a_mqa.bias", rows);
    a->kv_down = view_rows(s->model, kv, latent);
    a->kv_down_bias = view_columns(s->model, bias, latent);
    a->k_turned = view_rows(s->model, kv, turned);
    a->k_turned_bias = view_columns(s->model, bias, turned);
    a->kv_norm = source_norm(s, "self_attn.kv_a_layernorm.weight", "attn_kv_a_norm.weight", sizes->kv_rank);
    read_head_matrices(s, sizes, a);

    layer->o = source_matrix(s, "self_attn.o_proj.weight", "attn_output.weight", c->dim, c->n_heads * sizes->v_dim);
    layer->o_bias = source_bias(s, "self_attn.o_proj.bias", "attn_output.bias", c->dim);
}

static void read_routing(model_source *s)
{
    const model_config *c = &s->model->config;
    model_routing *routing = &s->model->config.routing;
    routing->renormalize = settings_flag(s, "norm_topk_prob", "expert_weights_norm", false);
    routing->scale = (float)settings_number(s, "routed_scaling_factor", "expert_weights_scale", 1);
    routing->sum_eps = 1e-20F;
    routing->n_groups = settings_size(s, "n_group", "expert_group_count", 1, c->n_experts);
    routing->n_groups_used =
        settings_size(s, "topk_group", "expert_group_used_count", routing->n_groups, routing->n_groups);
    size_t group = c->n_experts / routing->n_groups;
    if (c->n_experts % routing->n_groups || group < 2 || routing->n_groups_used * group < c->n_experts_used)
        source_fail(s, "%zu of %zu groups of %zu experts cannot give a token %zu", routing->n_groups_used,
                    routing->n_groups, c->n_experts, c->n_experts_used);
    if (routing->scale == 0)
        source_fail(s, "the experts' weights are scaled by 0");
    settings_require(s, "scoring_func", "sigmoid");
    settings_require(s, "topk_method", "noaux_tc");
}

#define CHOICE_BIAS "mlp.gate.e_score_correction_bias", "exp_probs_b.bias"

/* V2 has the same name in GGUF, and a softmax. The converter leaves the gating out if config.json does, and then only
 * the bias tells them apart. */
static void read_experts(model_source *s, model_layer *layer, size_t gating)
{
    model_config *c = &s->model->config;
    c->routing.sigmoid = gating ? gating == GATING_SIGMOID : s->is_folder || source_peek(s, CHOICE_BIAS);
    if (!c->routing.sigmoid && c->routing.n_groups_used < c->routing.n_groups)
        source_fail(s, "groups of experts under a softmax, as DeepSeek V2 has them, are not supported");
    experts_read(s, layer);
    if (c->routing.sigmoid)
        layer->experts.choice_bias = source_tensor(s, (tensor_spec){CHOICE_BIAS, .rows = 1, .cols = c->n_experts});
    size_t shared = settings_count(s, "n_shared_experts", "expert_shared_count", 0, SETTINGS_MAX_EXPERTS);
    if (shared)
        feed_forward_read_shared(s, layer, shared * c->expert_hidden);
}

static void read_deepseek(model_source *s)
{
    latent_sizes *sizes = s->model->own = MODEL_NEW(s->model, latent_sizes, 1);
    trunk_read(s);
    read_sizes(s, sizes);
    feed_forward_read_config(s);
    experts_read_config(s);
    read_routing(s);
    size_t dense = settings_count(s, "first_k_dense_replace", "leading_dense_block_count", 0, SETTINGS_MAX_LAYERS);
    size_t gating = settings_count(s, NULL, "expert_gating_func", 0, GATING_SIGMOID);
    for (model_layer *layer; (layer = trunk_read_next_layer(s));) {
        read_attention(s, sizes, layer);
        layer->ffn_norm = source_norm(s, "post_attention_layernorm.weight", "ffn_norm.weight", s->model->config.dim);
        if ((size_t)s->layer < dense)
            feed_forward_read(s, layer);
        else
            read_experts(s, layer, gating);
    }
}

#define ROUTING "expert_gating_func=2 expert_weights_norm=true"
#define HEADS                                                                                                          \
    "attention.kv_lora_rank=512 attention.key_length_mla=192 attention.value_length_mla=128 rope.dimension_count=64"
#define YARN "rope.scaling.type=\"yarn\" rope.scaling.factor=40 rope.scaling.yarn_log_multiplier=0.1"

const model_architecture architecture_deepseek_v3 = {
    .name = "deepseek_v3",
    .gguf_name = "deepseek2",
    .defaults = "q_lora_rank=1536 kv_lora_rank=512 qk_rope_head_dim=64 qk_nope_head_dim=128 v_head_dim=128 "
                "n_shared_experts=1 routed_scaling_factor=2.5 n_group=8 topk_group=4 norm_topk_prob=true "
                "first_k_dense_replace=3 num_nextn_predict_layers=1 max_position_embeddings=4096",
    .read = read_deepseek,
    .forward = forward,
    .presets =
        (const model_preset[]){
            {"tiny-deepseek", ROUTING
             " " YARN
             " rope.scaling.original_context_length=16 embedding_length=64 feed_forward_length=192 block_count=2 "
             "leading_dense_block_count=1 attention.head_count=4 attention.q_lora_rank=32 attention.kv_lora_rank=32 "
             "attention.key_length_mla=48 attention.value_length_mla=16 rope.dimension_count=16 expert_count=16 "
             "expert_used_count=4 expert_group_count=4 expert_group_used_count=2 expert_shared_count=1 "
             "expert_feed_forward_length=32 expert_weights_scale=2.5 vocab_size=512 context_length=512"},
            {"moonlight-16b",
             ROUTING " " HEADS " embedding_length=2048 feed_forward_length=11264 block_count=27 "
                     "leading_dense_block_count=1 attention.head_count=16 expert_count=64 "
                     "expert_used_count=6 expert_shared_count=2 expert_feed_forward_length=1408 "
                     "expert_weights_scale=2.446 rope.freq_base=5e4 vocab_size=163840 context_length=8192",
             REF_Q4_0},
            {"deepseek-v3",
             ROUTING " " HEADS " " YARN
                     " rope.scaling.original_context_length=4096 embedding_length=7168 feed_forward_length=18432 "
                     "block_count=61 leading_dense_block_count=3 attention.head_count=128 attention.q_lora_rank=1536 "
                     "attention.layer_norm_rms_epsilon=1e-6 expert_count=256 expert_used_count=8 expert_group_count=8 "
                     "expert_group_used_count=4 expert_shared_count=1 expert_feed_forward_length=2048 "
                     "expert_weights_scale=2.5 vocab_size=129280 context_length=163840",
             REF_Q4_0},
            {0},
        },
};
