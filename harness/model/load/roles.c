/* The configurations that assay takes, and the tensors that each calls for. */
#include <math.h>

#include "model/load/loader.h"
#include "model/text/vocabulary.h"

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

bool loader_check_config(model_config *config, GError **error)
{
    model_config *c = config;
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
    const struct {
        uint64_t rows, cols;
        bool optional;
    } shapes[ROLE_COUNT] = {
        [ROLE_EMBEDDING] = {config->vocab, dim},
        [ROLE_OUTPUT_NORM] = {1, dim},
        [ROLE_OUTPUT] = {config->vocab, dim, true},
        [ROLE_ATTENTION_NORM] = {1, dim},
        [ROLE_Q] = {q, dim},
        [ROLE_K] = {kv, dim},
        [ROLE_V] = {kv, dim},
        [ROLE_O] = {dim, q},
        [ROLE_Q_BIAS] = {1, q, true},
        [ROLE_K_BIAS] = {1, kv, true},
        [ROLE_V_BIAS] = {1, kv, true},
        [ROLE_FFN_NORM] = {1, dim},
        [ROLE_ROUTER] = {config->n_experts, dim},
        [ROLE_GATE] = {config->hidden, dim},
        [ROLE_UP] = {config->hidden, dim},
        [ROLE_DOWN] = {dim, config->hidden},
    };
    return (tensor_slot){role, layer, expert, shapes[role].rows, shapes[role].cols, shapes[role].optional};
}

typedef struct {
    const model_config *config;
    tensor_finder *find;
    void *context;
    size_t layer, expert;
} binding;

/* `tensors` is a NULL-ended list, for the roles from `role` on. */
static bool bind_roles(const binding *b, tensor_role role, model_tensor *const *tensors, GError **error)
{
    for (; *tensors; tensors++, role++) {
        tensor_slot slot = loader_slot(b->config, role, b->layer, b->expert);
        model_tensor found = {.rows = slot.rows, .cols = slot.cols};
        if (slot.rows && !b->find(b->context, &slot, &found, error))
            return false;
        if (found.data || found.maker)
            **tensors = found;
    }
    return true;
}

static bool bind_layer(model_file *model, binding *b, GError **error)
{
    model_layer *l = &model->layers[b->layer];
    model_tensor *shared[] = {&l->attention_norm, &l->q,      &l->k,        &l->v,      &l->o, &l->q_bias,
                              &l->k_bias,         &l->v_bias, &l->ffn_norm, &l->router, NULL};
    b->expert = 0;
    if (!bind_roles(b, ROLE_ATTENTION_NORM, shared, error))
        return false;
    size_t count = MAX(model->config.n_experts, 1);
    l->ffn = loader_keep(model, g_new0(model_ffn, count));
    for (; b->expert < count; b->expert++) {
        model_ffn *ffn = &l->ffn[b->expert];
        if (!bind_roles(b, ROLE_GATE, (model_tensor *[]){&ffn->gate, &ffn->up, &ffn->down, NULL}, error))
            return false;
    }
    return true;
}

bool loader_bind(model_file *model, tensor_finder *find, void *context, GError **error)
{
    binding b = {&model->config, find, context};
    model_tensor *ends[] = {&model->embedding, &model->output_norm, &model->output, NULL};
    if (!bind_roles(&b, ROLE_EMBEDDING, ends, error))
        return false;
    if (!model->output.rows)
        model->output = model->embedding;
    model->layers = loader_keep(model, g_new0(model_layer, model->config.n_layers));
    for (; b.layer < model->config.n_layers; b.layer++)
        if (!bind_layer(model, &b, error))
            return false;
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
    model->rope_factors = (model_tensor){REF_F32, 1, pairs, (const uint8_t *)factors};
    return true;
}
