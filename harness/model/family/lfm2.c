/* LFM2 has a short gated convolution in place of attention in most of its layers. */
#include "base/memory.h"
#include "model/block/attention.h"
#include "model/block/feed_forward.h"
#include "model/block/steps.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/load/settings.h"
#include "model/load/tensor_view.h"
#include "model/products.h"

enum { IN_GATE, OUT_GATE, SIGNAL, PART_COUNT }; /* in the order of the file's rows */
enum { MAX_TAPS = 64 };

/* The layer's `attention_norm` comes before it, and its `o` after. */
typedef struct {
    model_tensor parts[PART_COUNT], part_biases[PART_COUNT];
    model_tensor taps, bias;
} short_convolution;

static graph_view convolve(graph *g, const model_layer *layer, graph_view x)
{
    static const char *const names[PART_COUNT] = {"in_gate", "out_gate", "signal"};
    const short_convolution *conv = layer->own;
    graph_view normed = step_norm(g, "conv_norm", &layer->attention_norm, x), parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        parts[i] = step_linear(g, names[i], &conv->parts[i], &conv->part_biases[i], normed);
    graph_view y = step_combine(g, "conv_in", "multiply", parts[IN_GATE], parts[SIGNAL]);
    y = step_convolve(g, "conv", &conv->taps, &conv->bias, y, false);
    return step_combine(g, "conv_out", "multiply", parts[OUT_GATE], y);
}

static void forward(graph *g)
{
    graph_view x = products_embed(g);
    for (const model_layer *layer; (layer = trunk_next_layer(g));) {
        x = attention_add_output(g, layer, layer->own ? convolve(g, layer, x) : attention_heads(g, layer, x), x);
        x = feed_forward_add(g, layer, x);
    }
    trunk_finish(g, x, 0);
}

static void read_convolution(model_source *s, model_layer *layer)
{
    size_t dim = s->model->config.dim, taps = settings_size(s, "conv_L_cache", "shortconv.l_cache", 3, MAX_TAPS);
    short_convolution *conv = layer->own = MODEL_NEW(s->model, short_convolution, 1);
    layer->attention_norm = source_norm(s, "operator_norm.weight", "attn_norm.weight", dim);
    model_tensor all = source_matrix(s, "conv.in_proj.weight", "shortconv.in_proj.weight", PART_COUNT * dim, dim);
    model_tensor biases = source_bias(s, "conv.in_proj.bias", "shortconv.in_proj.bias", PART_COUNT * dim);
    for (size_t i = 0; i < PART_COUNT; i++) {
        conv->parts[i] = view_rows(s->model, all, (view_runs){.first = i * dim, .count = dim});
        conv->part_biases[i] = view_columns(s->model, biases, (view_runs){.first = i * dim, .count = dim});
    }
    conv->taps = source_tensor(
        s, (tensor_spec){"conv.conv.weight", "shortconv.conv.weight", .rows = dim, .cols = taps, .unquantized = true});
    conv->bias = source_bias(s, "conv.conv.bias", "shortconv.conv.bias", dim);
    layer->o = source_matrix(s, "conv.out_proj.weight", "shortconv.out_proj.weight", dim, dim);
    layer->o_bias = source_bias(s, "conv.out_proj.bias", "shortconv.out_proj.bias", dim);
}

/* config.json gives the width of a network without a gate, and a rule to shrink it. */
static size_t read_hidden(model_source *s)
{
    size_t hidden = settings_size(s, "block_ff_dim|intermediate_size", "feed_forward_length", 0, SETTINGS_MAX_HIDDEN);
    if (!settings_flag(s, "block_auto_adjust_ff_dim", NULL, s->is_folder))
        return hidden;
    hidden = 2 * hidden / 3;
    if (!settings_has(s, "block_ffn_dim_multiplier", NULL))
        return hidden;
    double scaled = settings_number(s, "block_ffn_dim_multiplier", NULL, 1) * (double)hidden;
    size_t multiple = settings_size(s, "block_multiple_of", NULL, 256, SETTINGS_MAX_HIDDEN);
    return round_up((size_t)CLAMP(scaled, 1, SETTINGS_MAX_HIDDEN), multiple);
}

/* Older files of config.json list the numbers of the layers with attention, and GGUF gives the others no KV heads. */
static bool attends(model_source *s)
{
    const json_t *listed = settings_value(s, "full_attn_idxs", NULL);
    bool is_listed = !listed;
    for (size_t i = 0; i < json_array_size(listed); i++)
        is_listed |= json_integer_value(json_array_get(listed, i)) == s->layer;
    return settings_layer_is(s, "full_attention", "conv", "attention.head_count_kv", is_listed);
}

/* clang-format off */
static const char *const renames[] = {
    "model.norm.", "model.embedding_norm.",
    "output_norm.", "token_embd_norm.",
    "input_layernorm.", "operator_norm.",
    "o_proj.", "out_proj.",
    "self_attn.q_norm.", "self_attn.q_layernorm.",
    "self_attn.k_norm.", "self_attn.k_layernorm.",
    "mlp.gate_proj.", "feed_forward.w1.",
    "mlp.down_proj.", "feed_forward.w2.",
    "mlp.up_proj.", "feed_forward.w3.",
    NULL,
};
/* clang-format on */

static void read_lfm2(model_source *s)
{
    s->renames = renames;
    trunk_read(s);
    attention_read_config(s);
    s->model->config.hidden = read_hidden(s);
    for (model_layer *layer; (layer = trunk_read_next_layer(s));) {
        if (attends(s)) {
            attention_read(s, layer, 1);
            attention_read_head_norms(s, layer);
        } else {
            read_convolution(s, layer);
        }
        layer->ffn_norm = source_norm(s, "ffn_norm.weight", "ffn_norm.weight", s->model->config.dim);
        feed_forward_read(s, layer);
    }
}

const model_architecture architecture_lfm2 = {
    .name = "lfm2",
    .gguf_name = "lfm2",
    .defaults = "norm_eps=1e-5 rope_theta=1e6 block_ffn_dim_multiplier=1 tie_word_embeddings=true "
                "max_position_embeddings=128000",
    .read = read_lfm2,
    .forward = forward,
    .presets =
        (const model_preset[]){
            {"tiny-lfm2", "tied=true embedding_length=64 feed_forward_length=192 block_count=3 attention.head_count=4 "
                          "attention.head_count_kv=[0,2,0] vocab_size=512 context_length=512"},
            {"lfm2-1.2b",
             "tied=true embedding_length=2048 feed_forward_length=8192 block_count=16 attention.head_count=32 "
             "attention.head_count_kv=[0,0,8,0,0,8,0,0,8,0,8,0,8,0,8,0] rope.freq_base=1e6 vocab_size=65536 "
             "context_length=128000",
             REF_Q4_0},
            {0},
        },
};
