#include "model/load/loader.h"

#include <math.h>

#include "base/file.h"
#include "model/text/vocabulary.h"

GBytes *loader_map(model_file *model, const char *path, GError **error)
{
    GBytes *file = file_map(path, error);
    if (file)
        g_ptr_array_add(model->owned, file);
    return file;
}

void *loader_keep(model_file *model, void *memory)
{
    g_ptr_array_add(model->owned, g_bytes_new_take(memory, 0));
    return memory;
}

loader_quote loader_printable(const char *text, size_t length)
{
    loader_quote quote = {0};
    for (size_t i = 0; i < MIN(length, sizeof quote.text - 1); i++)
        quote.text[i] = g_ascii_isprint(text[i]) ? text[i] : '?';
    return quote;
}

static const model_architecture architectures[] = {
    {"llama"},
    {"mistral", .windowed = true},
    {"mixtral", .windowed = true, .experts = true},
    {"qwen2", .gguf_half_split = true},
};

const model_architecture *loader_architecture(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        if (g_str_equal(name, architectures[i].name))
            return &architectures[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", architectures[i].name);
    }
    return fail_null(error, ERROR_INPUT, "the architecture '%s' is not supported (only %s)", name, known->str);
}

static bool check_counts(const model_config *c, GError **error)
{
    const struct {
        const char *what;
        size_t value, least, most;
    } counts[] = {
        {"model's width", c->dim, 1, 1 << 16},
        {"feed-forward width", c->hidden, 1, 1 << 19},
        {"number of layers", c->n_layers, 1, 1024},
        {"number of heads", c->n_heads, 1, 1024},
        {"number of KV heads", c->n_kv_heads, 1, c->n_heads},
        {"head size", c->head_dim, 2, 1024},
        {"number of values of a head that RoPE turns", c->rope_dims, 2, c->head_dim},
        {"vocabulary's size", c->vocab, 1, VOCAB_MAX_TOKENS},
        {"context length", c->context, 1, 1 << 24},
        {"sliding window", c->window, 0, 1 << 24},
        {"number of experts", c->n_experts, 0, 256},
        {"number of experts for a token", c->n_experts_used, c->n_experts > 0, c->n_experts},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].value < counts[i].least || counts[i].value > counts[i].most)
            return fail(error, ERROR_INPUT, "the %s is %zu, and must be from %zu to %zu", counts[i].what,
                        counts[i].value, counts[i].least, counts[i].most);
    return true;
}

bool loader_check_config(model_config *c, GError **error)
{
    if (!c->n_kv_heads)
        c->n_kv_heads = c->n_heads;
    if (!c->head_dim && c->n_heads && c->dim % c->n_heads)
        return fail(error, ERROR_INPUT, "%zu heads do not divide the width %zu", c->n_heads, c->dim);
    if (!c->head_dim && c->n_heads)
        c->head_dim = c->dim / c->n_heads;
    if (!c->rope_dims)
        c->rope_dims = c->head_dim;
    if (!check_counts(c, error))
        return false;
    if (c->n_heads % MAX(c->n_kv_heads, 1))
        return fail(error, ERROR_INPUT, "%zu KV heads do not divide %zu heads", c->n_kv_heads, c->n_heads);
    if (c->head_dim % 2 || c->rope_dims % 2)
        return fail(error, ERROR_INPUT, "RoPE turns pairs, and cannot turn %zu values of %zu", c->rope_dims,
                    c->head_dim);
    if (!(c->norm_eps >= 0 && c->norm_eps <= 1))
        return fail(error, ERROR_INPUT, "the norm's epsilon is %g, and must be from 0 to 1", c->norm_eps);
    if (!(c->rope_base >= 1 && isfinite(c->rope_base)))
        return fail(error, ERROR_INPUT, "the RoPE base is %g, and must be at least 1", c->rope_base);
    if (c->window >= c->context)
        c->window = 0;
    return true;
}

tensor_slot loader_slot(const model_config *config, tensor_role role, size_t layer, size_t expert)
{
    uint64_t dim = config->dim, q = config->n_heads * config->head_dim, kv = config->n_kv_heads * config->head_dim;
    const tensor_slot shapes[ROLE_COUNT] = {
        [ROLE_EMBEDDING] = {.rows = config->vocab, .cols = dim},
        [ROLE_OUTPUT_NORM] = {.rows = 1, .cols = dim},
        [ROLE_OUTPUT] = {.rows = config->vocab, .cols = dim, .optional = true},
        [ROLE_ATTENTION_NORM] = {.rows = 1, .cols = dim},
        [ROLE_Q] = {.rows = q, .cols = dim},
        [ROLE_K] = {.rows = kv, .cols = dim},
        [ROLE_V] = {.rows = kv, .cols = dim},
        [ROLE_O] = {.rows = dim, .cols = q},
        [ROLE_Q_BIAS] = {.rows = 1, .cols = q, .optional = true},
        [ROLE_K_BIAS] = {.rows = 1, .cols = kv, .optional = true},
        [ROLE_V_BIAS] = {.rows = 1, .cols = kv, .optional = true},
        [ROLE_FFN_NORM] = {.rows = 1, .cols = dim},
        [ROLE_ROUTER] = {.rows = config->n_experts, .cols = dim},
        [ROLE_GATE] = {.rows = config->hidden, .cols = dim},
        [ROLE_UP] = {.rows = config->hidden, .cols = dim},
        [ROLE_DOWN] = {.rows = dim, .cols = config->hidden},
    };
    tensor_slot slot = shapes[role];
    slot.role = role;
    slot.layer = layer;
    slot.expert = expert;
    return slot;
}

static bool bind_slot(model_file *model, tensor_slot slot, tensor_finder *find, void *context, GError **error)
{
    model_layer *l = &model->layers[slot.layer];
    model_ffn *ffn = &l->ffn[slot.expert];
    /* clang-format off */
    model_tensor *tensors[ROLE_COUNT] = {
        [ROLE_EMBEDDING] = &model->embedding, [ROLE_OUTPUT_NORM] = &model->output_norm, [ROLE_OUTPUT] = &model->output,
        [ROLE_ATTENTION_NORM] = &l->attention_norm, [ROLE_FFN_NORM] = &l->ffn_norm, [ROLE_ROUTER] = &l->router,
        [ROLE_Q] = &l->q, [ROLE_K] = &l->k, [ROLE_V] = &l->v, [ROLE_O] = &l->o,
        [ROLE_Q_BIAS] = &l->q_bias, [ROLE_K_BIAS] = &l->k_bias, [ROLE_V_BIAS] = &l->v_bias,
        [ROLE_GATE] = &ffn->gate, [ROLE_UP] = &ffn->up, [ROLE_DOWN] = &ffn->down,
    };
    /* clang-format on */
    model_tensor found = {.rows = slot.rows, .cols = slot.cols};
    if (slot.rows && !find(context, &slot, &found, error))
        return false;
    if (found.data || found.maker)
        *tensors[slot.role] = found;
    return true;
}

bool loader_bind(model_file *model, tensor_finder *find, void *context, GError **error)
{
    size_t n_layers = model->config.n_layers, n_ffns = MAX(model->config.n_experts, 1);
    model->layers = loader_keep(model, g_new0(model_layer, n_layers));
    for (size_t layer = 0; layer < n_layers; layer++) {
        model->layers[layer].ffn = loader_keep(model, g_new0(model_ffn, n_ffns));
        for (size_t expert = 0; expert < n_ffns; expert++) {
            /* What all experts share is bound with the first expert, and what all layers share with the first layer. */
            tensor_role first = expert > 0 ? ROLE_GATE : layer > 0 ? ROLE_ATTENTION_NORM : ROLE_EMBEDDING;
            for (tensor_role role = first; role < ROLE_COUNT; role++)
                if (!bind_slot(model, loader_slot(&model->config, role, layer, expert), find, context, error))
                    return false;
        }
    }
    if (!model->output.rows)
        model->output = model->embedding;
    return true;
}

static double rope_factor(const model_config *config, rope_scaling s, size_t pair)
{
    if (s.original_context == 0)
        return s.factor;
    double frequency = pow(config->rope_base, -2.0 * (double)pair / (double)config->rope_dims);
    double kept = (s.original_context * frequency / (2 * G_PI) - s.low) / (s.high - s.low);
    kept = CLAMP(kept, 0, 1);
    return 1 / (kept + (1 - kept) / s.factor);
}

bool loader_scale_rope(model_file *model, rope_scaling scaling, GError **error)
{
    size_t pairs = model->config.rope_dims / 2;
    float *factors = loader_keep(model, g_new(float, pairs));
    const model_tensor *before = &model->rope_factors;
    for (size_t i = 0; i < pairs; i++) {
        double factor = rope_factor(&model->config, scaling, i);
        factors[i] = (float)(before->rows ? factor * ref_load(before->type, before->data, i) : factor);
        if (!(factors[i] > 0 && isnormal(factors[i])))
            return fail(error, ERROR_INPUT, "the RoPE factor of pair %zu is %g, and must be positive", i, factors[i]);
    }
    model->rope_factors = (model_tensor){.type = REF_F32, .rows = 1, .cols = pairs, .data = (const uint8_t *)factors};
    return true;
}
