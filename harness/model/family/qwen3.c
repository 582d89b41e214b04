/* Qwen3 norms each head of Q and K. Qwen3-MoE also has many small experts. */
#include "model/block/attention.h"
#include "model/block/experts.h"
#include "model/block/feed_forward.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/family/llama.h"
#include "model/load/settings.h"

static void read_qwen3(model_source *s)
{
    const model_config *c = &s->model->config;
    trunk_read(s);
    attention_read_config(s);
    feed_forward_read_config(s);
    for (model_layer *layer; (layer = trunk_read_next_layer(s));) {
        attention_read(s, layer, 1);
        attention_read_head_norms(s, layer);
        attention_read_late_window(s, layer);
        layer->ffn_norm = source_norm(s, "post_attention_layernorm.weight", "ffn_norm.weight", c->dim);
        if (c->n_experts && !feed_forward_is_there(s))
            experts_read(s, layer);
        else
            feed_forward_read(s, layer);
    }
}

static void read_moe(model_source *s)
{
    json_object_del(s->settings, "max_window_layers"); /* its files have the key, but a window holds in all layers */
    experts_read_config(s);
    s->model->config.routing.renormalize = settings_flag(s, "norm_topk_prob", "expert_weights_norm", !s->is_folder);
    read_qwen3(s);
}

#define TINY                                                                                                           \
    "embedding_length=64 feed_forward_length=192 block_count=2 attention.head_count=4 attention.head_count_kv=2 "      \
    "attention.key_length=32 vocab_size=512 context_length=512"
#define REAL                                                                                                           \
    "attention.head_count=32 attention.key_length=128 attention.layer_norm_rms_epsilon=1e-6 rope.freq_base=1e6 "       \
    "vocab_size=151936 context_length=40960"

const model_architecture architecture_qwen3 = {
    .name = "qwen3",
    .gguf_name = "qwen3",
    .defaults = "head_dim=128 sliding_window=4096 max_window_layers=28 max_position_embeddings=32768",
    .read = read_qwen3,
    .forward = llama_forward,
    .presets =
        (const model_preset[]){
            {"tiny-qwen3", TINY},
            {"qwen3-8b",
             REAL " embedding_length=4096 feed_forward_length=12288 block_count=36 attention.head_count_kv=8",
             REF_Q4_0},
            {0},
        },
};

const model_architecture architecture_qwen3_moe = {
    .name = "qwen3_moe",
    .gguf_name = "qwen3moe",
    .defaults = "sliding_window=4096 max_position_embeddings=32768",
    .read = read_moe,
    .forward = llama_forward,
    .presets =
        (const model_preset[]){
            {"tiny-qwen3-moe", TINY " expert_count=16 expert_used_count=4 expert_feed_forward_length=32"},
            {"qwen3-30b-a3b",
             REAL " embedding_length=2048 feed_forward_length=6144 block_count=48 attention.head_count_kv=4 "
                  "expert_count=128 expert_used_count=8 expert_feed_forward_length=768",
             REF_Q4_0},
            {0},
        },
};
