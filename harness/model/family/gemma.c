/* Gemma 2 and 3 norm the result of each half of a layer too. Most layers have a sliding window, and the network's
 * activation is GELU. Gemma 2 caps attention's scores. Gemma 3 norms Q and K in its place, and turns the layers with a
 * window by another RoPE. */
#include <math.h>

#include "model/block/attention.h"
#include "model/block/feed_forward.h"
#include "model/block/rope.h"
#include "model/block/steps.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/load/settings.h"
#include "model/products.h"

typedef struct {
    float logit_cap;
} gemma_model;

typedef struct {
    model_tensor after_attention, after_ffn;
} gemma_norms;

static graph_view embed(graph *g)
{
    graph_view x = products_embed(g), y = graph_activation(g, x.rows, x.cols);
    graph_add(g, CALL("embed_scale", "scale", x, y), "rows=%zu,cols=%zu,factor=%.9g", x.rows, x.cols,
              sqrtf((float)x.cols));
    return y;
}

static void forward(graph *g)
{
    const gemma_model *gemma = g->plan->file->own;
    graph_view x = embed(g);
    for (const model_layer *layer; (layer = trunk_next_layer(g));) {
        const gemma_norms *norms = layer->own;
        graph_view heads = trunk_drop_unused_tokens(g, attention_heads(g, layer, x));
        x = trunk_drop_unused_tokens(g, x);
        graph_view y = step_linear(g, "o", &layer->o, &layer->o_bias, heads);
        x = step_add(g, "attention_residual", x, step_norm(g, "attention_post_norm", &norms->after_attention, y));
        y = feed_forward(g, &layer->ffn, "gelu_mul", step_norm(g, "ffn_norm", &layer->ffn_norm, x));
        x = step_add(g, "ffn_residual", x, step_norm(g, "ffn_post_norm", &norms->after_ffn, y));
    }
    trunk_finish(g, x, gemma->logit_cap);
}

/* GGUF does not keep the divisor of the scores. It is the head's size in all but the largest model of each generation,
 * which only its count of layers tells apart. */
static void read_attention_scale(model_source *s, size_t layers_of_largest)
{
    model_config *c = &s->model->config;
    size_t usual = c->n_layers == layers_of_largest ? c->dim / c->n_heads : c->head_dim;
    double divisor = settings_number(s, "query_pre_attn_scalar", NULL, (double)usual);
    if (divisor < 1)
        source_fail(s, "query_pre_attn_scalar is %g, and must be at least 1", divisor);
    double scale = divisor == (double)c->head_dim ? 0 : 1 / sqrt(MAX(divisor, 1));
    c->attention_scale = (float)settings_number(s, NULL, "attention.scale", scale);
}

static void read_config(model_source *s, size_t layers_of_largest)
{
    s->norms_from_zero = true;
    trunk_read(s);
    attention_read_config(s);
    read_attention_scale(s, layers_of_largest);
    s->model->config.hidden = settings_size(s, "intermediate_size", "feed_forward_length", 0, SETTINGS_MAX_HIDDEN);
    settings_require(s, "hidden_activation", "gelu_pytorch_tanh");
    gemma_model *gemma = s->model->own = MODEL_NEW(s->model, gemma_model, 1);
    gemma->logit_cap = (float)settings_number(s, "final_logit_softcapping", "final_logit_softcapping", 0);
}

static void read_layer(model_source *s, model_layer *layer, size_t window_period)
{
    size_t dim = s->model->config.dim;
    gemma_norms *norms = layer->own = MODEL_NEW(s->model, gemma_norms, 1);
    attention_read(s, layer, 1);
    attention_read_window(s, layer, attention_slides_by_period(s, window_period));
    norms->after_attention = source_norm(s, "post_attention_layernorm.weight", "post_attention_norm.weight", dim);
    layer->ffn_norm = source_norm(s, "pre_feedforward_layernorm.weight", "ffn_norm.weight", dim);
    feed_forward_read(s, layer);
    norms->after_ffn = source_norm(s, "post_feedforward_layernorm.weight", "post_ffw_norm.weight", dim);
}

static void read_gemma2(model_source *s)
{
    read_config(s, 46);
    s->model->config.attention_cap = (float)settings_number(s, "attn_logit_softcapping", "attn_logit_softcapping", 0);
    for (model_layer *layer; (layer = trunk_read_next_layer(s));)
        read_layer(s, layer, 2);
}

static void read_gemma3(model_source *s)
{
    source_leave_out(s, "vision_tower.");
    source_leave_out(s, "multi_modal_projector.");
    source_leave_out(s, "model.vision_tower.");
    source_leave_out(s, "model.multi_modal_projector.");
    read_config(s, 62);
    rope_read_for_windows(s, 1e4);
    if (settings_has(s, "attn_logit_softcapping", "attn_logit_softcapping"))
        s->model->note =
            "attn_logit_softcapping has no effect in Gemma 3, as it has none in transformers and llama.cpp";
    for (model_layer *layer; (layer = trunk_read_next_layer(s));) {
        read_layer(s, layer, 6);
        attention_read_head_norms(s, layer);
        layer->rope = layer->window > 0;
    }
}

#define DEFAULTS                                                                                                       \
    "hidden_size=2304 intermediate_size=9216 num_hidden_layers=26 num_attention_heads=8 num_key_value_heads=4 "        \
    "head_dim=256 query_pre_attn_scalar=256 sliding_window=4096 tie_word_embeddings=true"
#define TINY                                                                                                           \
    "tied=true embedding_length=64 feed_forward_length=192 attention.head_count=4 attention.head_count_kv=2 "          \
    "attention.key_length=32 attention.sliding_window=8 final_logit_softcapping=30 vocab_size=512 context_length=512"

const model_architecture architecture_gemma2 = {
    .name = "gemma2",
    .gguf_name = "gemma2",
    .defaults =
        DEFAULTS " vocab_size=256000 max_position_embeddings=8192 attn_logit_softcapping=50 final_logit_softcapping=30",
    .read = read_gemma2,
    .forward = forward,
    .presets =
        (const model_preset[]){
            {"tiny-gemma2", TINY " block_count=2"},
            {"gemma2-9b",
             "tied=true embedding_length=3584 feed_forward_length=14336 block_count=42 attention.head_count=16 "
             "attention.head_count_kv=8 attention.key_length=256 attention.sliding_window=4096 "
             "attention.layer_norm_rms_epsilon=1e-6 vocab_size=256000 context_length=8192",
             REF_Q4_0},
            {0},
        },
};

const model_architecture architecture_gemma3 = {
    .name = "gemma3_text",
    .outer_name = "gemma3",
    .gguf_name = "gemma3",
    .defaults = DEFAULTS " vocab_size=262208 max_position_embeddings=131072 rope_theta=1e6",
    .read = read_gemma3,
    .forward = forward,
    .presets =
        (const model_preset[]){
            {"tiny-gemma3",
             TINY " block_count=3 attention.sliding_window_pattern=3 rope.freq_base=1e6 rope.scaling.factor=8"},
            {"gemma3-4b",
             "tied=true embedding_length=2560 feed_forward_length=10240 block_count=34 attention.head_count=8 "
             "attention.head_count_kv=4 attention.key_length=256 attention.sliding_window=1024 "
             "attention.layer_norm_rms_epsilon=1e-6 rope.freq_base=1e6 rope.scaling.factor=8 vocab_size=262208 "
             "context_length=131072",
             REF_Q4_0},
            {0},
        },
};
