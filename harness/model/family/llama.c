/* Llama, and those that differ from it only in their settings: Mistral has a sliding window, Mixtral also experts, and
 * Qwen2 biases. */
#include "model/family/llama.h"

#include "model/block/attention.h"
#include "model/block/experts.h"
#include "model/block/feed_forward.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/load/settings.h"
#include "model/products.h"

void llama_forward(graph *g)
{
    graph_view x = products_embed(g);
    for (const model_layer *layer; (layer = trunk_next_layer(g));) {
        x = attention_add(g, layer, x);
        x = experts_add_or_dense(g, layer, x);
    }
    trunk_finish(g, x, 0);
}

static void read_with(model_source *s, bool experts, void (*read_window)(model_source *s, model_layer *layer))
{
    trunk_read(s);
    attention_read_config(s);
    feed_forward_read_config(s);
    if (experts)
        experts_read_config(s);
    for (model_layer *layer; (layer = trunk_read_next_layer(s));) {
        attention_read(s, layer, 1);
        read_window(s, layer);
        layer->ffn_norm = source_norm(s, "post_attention_layernorm.weight", "ffn_norm.weight", s->model->config.dim);
        if (experts)
            experts_read(s, layer);
        else
            feed_forward_read(s, layer);
    }
}

static void read_window_of_all(model_source *s, model_layer *layer)
{
    attention_read_window(s, layer, true);
}

/* In GGUF, Mistral and Mixtral go by Llama's name. */
static void read_llama(model_source *s)
{
    read_with(s, settings_count(s, NULL, "expert_count", 0, SETTINGS_MAX_EXPERTS) > 0, attention_read_late_window);
}

static void read_mistral(model_source *s)
{
    read_with(s, false, read_window_of_all);
}

static void read_mixtral(model_source *s)
{
    read_with(s, true, read_window_of_all);
}

#define TINY                                                                                                           \
    "embedding_length=64 block_count=2 attention.head_count=4 attention.head_count_kv=2 vocab_size=512 "               \
    "context_length=512"
#define LARGE "embedding_length=4096 block_count=32 attention.head_count=32"

static const model_preset presets[] = {
    {"tiny", TINY " feed_forward_length=192"},
    {"tiny-moe", TINY " feed_forward_length=96 expert_count=4 expert_used_count=2"},
    {"tiny-mistral", TINY " feed_forward_length=192 attention.sliding_window=8"},
    {"tinyllama",
     "embedding_length=2048 feed_forward_length=5632 block_count=22 attention.head_count=32 attention.head_count_kv=4 "
     "vocab_size=32000 context_length=2048",
     REF_Q4_0},
    {"llama2-7b", LARGE " feed_forward_length=11008 vocab_size=32000 context_length=4096", REF_Q4_0},
    {"llama3-8b",
     LARGE " attention.head_count_kv=8 feed_forward_length=14336 vocab_size=128256 context_length=8192 "
           "rope.freq_base=5e5",
     REF_Q4_0},
    {"mistral-7b",
     LARGE " attention.head_count_kv=8 feed_forward_length=14336 vocab_size=32000 context_length=32768 "
           "attention.sliding_window=4096",
     REF_Q4_0},
    {"moe-1b-7b",
     "embedding_length=2048 feed_forward_length=1024 block_count=16 attention.head_count=16 vocab_size=50304 "
     "context_length=4096 expert_count=64 expert_used_count=8",
     REF_Q4_0},
    {"mixtral",
     LARGE " attention.head_count_kv=8 feed_forward_length=14336 vocab_size=32000 context_length=32768 "
           "rope.freq_base=1e6 expert_count=8 expert_used_count=2",
     REF_Q4_0},
    {0},
};

const model_architecture architecture_llama = {
    .name = "llama",
    .gguf_name = "llama",
    .gguf_interleaves = true,
    .read = read_llama,
    .forward = llama_forward,
    .presets = presets,
};

const model_architecture architecture_mistral = {
    .name = "mistral",
    .defaults = "sliding_window=4096",
    .read = read_mistral,
    .forward = llama_forward,
};

const model_architecture architecture_mixtral = {
    .name = "mixtral",
    .defaults = "rms_norm_eps=1e-5 rope_theta=1e6 num_local_experts=8 num_experts_per_tok=2",
    .read = read_mixtral,
    .forward = llama_forward,
};

const model_architecture architecture_qwen2 = {
    .name = "qwen2",
    .gguf_name = "qwen2",
    .defaults = "sliding_window=4096 max_window_layers=28",
    .read = read_llama,
    .forward = llama_forward,
};
