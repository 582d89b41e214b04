/* A Hugging Face folder: config.json, as transformers 4 or 5 writes it, and the names of its tensors. */
#include <math.h>

#include "model/load/json_file.h"
#include "model/load/safetensors.h"

#define LAYER "model.layers.#."

static const table_name names[] = {
    {ROLE_EMBEDDING, "model.embed_tokens.weight"},
    {ROLE_OUTPUT_NORM, "model.norm.weight"},
    {ROLE_OUTPUT, "lm_head.weight"},
    {ROLE_ATTENTION_NORM, LAYER "input_layernorm.weight"},
    {ROLE_Q, LAYER "self_attn.q_proj.weight"},
    {ROLE_K, LAYER "self_attn.k_proj.weight"},
    {ROLE_V, LAYER "self_attn.v_proj.weight"},
    {ROLE_O, LAYER "self_attn.o_proj.weight"},
    {ROLE_Q_BIAS, LAYER "self_attn.q_proj.bias"},
    {ROLE_K_BIAS, LAYER "self_attn.k_proj.bias"},
    {ROLE_V_BIAS, LAYER "self_attn.v_proj.bias"},
    {ROLE_FFN_NORM, LAYER "post_attention_layernorm.weight"},
    {ROLE_GATE, LAYER "mlp.gate_proj.weight", FOR_DENSE},
    {ROLE_UP, LAYER "mlp.up_proj.weight", FOR_DENSE},
    {ROLE_DOWN, LAYER "mlp.down_proj.weight", FOR_DENSE},
    {ROLE_ROUTER, LAYER "block_sparse_moe.gate.weight"},
    {ROLE_GATE, LAYER "block_sparse_moe.experts.@.w1.weight", FOR_EXPERTS},
    {ROLE_UP, LAYER "block_sparse_moe.experts.@.w3.weight", FOR_EXPERTS},
    {ROLE_DOWN, LAYER "block_sparse_moe.experts.@.w2.weight", FOR_EXPERTS},
    {ROLE_ROUTER, LAYER "mlp.gate.weight"},
    {ROLE_GATE, LAYER "mlp.experts.gate_up_proj", FOR_EXPERTS, .part = 0, .parts = 2},
    {ROLE_UP, LAYER "mlp.experts.gate_up_proj", FOR_EXPERTS, .part = 1, .parts = 2},
    {ROLE_DOWN, LAYER "mlp.experts.down_proj", FOR_EXPERTS},
    {0},
};

/* config.json. A getter notes the first key that is bad, so that many keys need one check. */
typedef struct {
    const json_t *root, *rope;
    const char *bad_key;
} settings;

static const double REQUIRED = NAN;

static double number(settings *s, const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value))
        return json_number_value(value);
    if (!s->bad_key && (isnan(fallback) || (value && !json_is_null(value))))
        s->bad_key = key;
    return fallback;
}

static size_t count(settings *s, const char *key, double fallback)
{
    double value = number(s, s->root, key, fallback);
    bool whole = value >= 0 && value <= UINT32_MAX && value == floor(value);
    if (!whole && !s->bad_key)
        s->bad_key = key;
    return whole ? (size_t)value : 0;
}

/* transformers 5 moved these among the other RoPE parameters. */
static double rope_number(settings *s, const char *key, double fallback)
{
    return number(s, s->rope, key, number(s, s->root, key, fallback));
}

static bool keys_hold(const settings *s, GError **error)
{
    return !s->bad_key || fail(error, ERROR_INPUT, "config.json has no valid %s", s->bad_key);
}

static bool read_config(settings *s, const model_architecture *architecture, model_config *config, GError **error)
{
    bool experts = architecture->experts;
    *config = (model_config){
        .dim = count(s, "hidden_size", REQUIRED),
        .hidden = count(s, "intermediate_size", REQUIRED),
        .n_layers = count(s, "num_hidden_layers", REQUIRED),
        .n_heads = count(s, "num_attention_heads", REQUIRED),
        .n_kv_heads = count(s, "num_key_value_heads", 0),
        .head_dim = count(s, "head_dim", 0),
        .vocab = count(s, "vocab_size", REQUIRED),
        .context = count(s, "max_position_embeddings", 2048),
        .norm_eps = (float)number(s, s->root, "rms_norm_eps", experts ? 1e-5 : 1e-6),
        .rope_base = (float)rope_number(s, "rope_theta", experts ? 1e6 : 1e4),
        .rope_half_split = true,
        .n_experts = experts ? count(s, "num_local_experts", 8) : 0,
        .n_experts_used = experts ? count(s, "num_experts_per_tok", 2) : 0,
    };
    if (architecture->windowed || json_is_true(json_object_get(s->root, "use_sliding_window")))
        config->window = count(s, "sliding_window", 0);
    const char *activation = json_file_text(s->root, "hidden_act", "silu");
    if (!g_str_equal(activation, "silu") && !g_str_equal(activation, "swish"))
        return fail(error, ERROR_INPUT, "the activation '%s' is not supported", activation);
    const json_t *quantization = json_object_get(s->root, "quantization_config");
    if (json_is_object(quantization))
        return fail(error, ERROR_INPUT, "the quantisation '%s' is not supported",
                    json_file_text(quantization, "quant_method", ""));
    if (rope_number(s, "partial_rotary_factor", 1) != 1)
        return fail(error, ERROR_INPUT, "partial_rotary_factor is not supported");
    return keys_hold(s, error) && loader_check_config(config, error);
}

/* Qwen2 can keep its window for the later layers alone. */
static bool settle_window(settings *s, const model_architecture *architecture, model_config *config, GError **error)
{
    size_t full = architecture->windowed ? 0 : count(s, "max_window_layers", 28);
    const json_t *types = json_object_get(s->root, "layer_types");
    if (json_is_array(types))
        full = 0;
    for (size_t i = 0; i < json_array_size(types); i++)
        full += g_strcmp0(json_string_value(json_array_get(types, i)), "sliding_attention") != 0;
    if (full >= config->n_layers)
        config->window = 0;
    return !config->window || !full ||
           fail(error, ERROR_INPUT, "a sliding window in only some layers is not supported");
}

static bool read_rope(settings *s, model_file *model, GError **error)
{
    const char *type = json_file_text(s->rope, "rope_type", json_file_text(s->rope, "type", "default"));
    if (g_str_equal(type, "default"))
        return keys_hold(s, error);
    rope_scaling scaling = {.factor = number(s, s->rope, "factor", REQUIRED)};
    if (g_str_equal(type, "llama3")) {
        scaling.low = number(s, s->rope, "low_freq_factor", REQUIRED);
        scaling.high = number(s, s->rope, "high_freq_factor", REQUIRED);
        scaling.original_context = rope_number(s, "original_max_position_embeddings", (double)model->config.context);
    } else if (!g_str_equal(type, "linear")) {
        return fail(error, ERROR_INPUT, "the RoPE scaling '%s' is not supported", type);
    }
    return keys_hold(s, error) && loader_scale_rope(model, scaling, error);
}

static bool read_settings(model_file *model, const char *path, bool *tied, GError **error)
{
    json_auto_t *root = folder_read_json(path, "config.json", error);
    const model_architecture *architecture =
        root ? loader_architecture(json_file_text(root, "model_type", ""), error) : NULL;
    if (!architecture)
        return false;
    model->architecture = architecture->name;
    *tied = json_is_true(json_object_get(root, "tie_word_embeddings"));
    const json_t *old_rope = json_object_get(root, "rope_scaling");
    settings s = {.root = root, .rope = json_is_object(old_rope) ? old_rope : json_object_get(root, "rope_parameters")};
    return read_config(&s, architecture, &model->config, error) &&
           settle_window(&s, architecture, &model->config, error) && read_rope(&s, model, error);
}

static bool open_folder(model_file *model, const char *path, GError **error)
{
    bool tied = false;
    g_autoptr(GHashTable) table = table_new();
    if (!read_settings(model, path, &tied, error) || !safetensors_add_folder(model, path, table, error))
        return false;
    if (!tied && !g_hash_table_contains(table, "lm_head.weight"))
        return fail(error, ERROR_INPUT, "the tensor lm_head.weight is missing, and tie_word_embeddings is not set");
    return table_bind(table, names, model, error);
}

const model_format folder_format = {.open = open_folder, .open_tokenizer = folder_open_tokenizer};
