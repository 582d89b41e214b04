/* Seeded random weights in the shapes of known models. Each row is made when it is read, the same on every machine. */
#include "base/rng.h"
#include "base/text.h"
#include "model/load/loader.h"
#include "model/load/random_rows.h"

/* clang-format off */
static const struct {
    const char *name;
    ref_type type;
    model_config config;
} presets[] = {
    {"tiny", REF_F32, {.dim = 64, .hidden = 192, .n_layers = 2, .n_heads = 4, .n_kv_heads = 2,
                       .vocab = 512, .context = 512, .rope_base = 1e4F}},
    {"tinyllama", REF_Q4_0, {.dim = 2048, .hidden = 5632, .n_layers = 22, .n_heads = 32, .n_kv_heads = 4,
                             .vocab = 32000, .context = 2048, .rope_base = 1e4F}},
    {"llama2-7b", REF_Q4_0, {.dim = 4096, .hidden = 11008, .n_layers = 32, .n_heads = 32, .n_kv_heads = 32,
                             .vocab = 32000, .context = 4096, .rope_base = 1e4F}},
    {"llama3-8b", REF_Q4_0, {.dim = 4096, .hidden = 14336, .n_layers = 32, .n_heads = 32, .n_kv_heads = 8,
                             .vocab = 128256, .context = 8192, .rope_base = 5e5F}},
    {"tiny-moe", REF_F32, {.dim = 64, .hidden = 96, .n_layers = 2, .n_heads = 4, .n_kv_heads = 2,
                           .vocab = 512, .context = 512, .rope_base = 1e4F, .n_experts = 4, .n_experts_used = 2}},
    {"mixtral", REF_Q4_0, {.dim = 4096, .hidden = 14336, .n_layers = 32, .n_heads = 32, .n_kv_heads = 8,
                           .vocab = 32000, .context = 32768, .rope_base = 1e6F, .n_experts = 8, .n_experts_used = 2}},
};
/* clang-format on */

/* Uniform values within sqrt(3 / cols) keep a product as large as its input. */
static float reach_for(uint64_t cols)
{
    uint64_t root = 1;
    while (3 * root * root < cols)
        root++;
    return 1 / (float)root;
}

typedef struct {
    model_file *model;
    ref_type type;
} synthesis;

static bool find(void *context, const tensor_slot *slot, model_tensor *tensor, GError **error G_GNUC_UNUSED)
{
    const synthesis *s = context;
    bool vector = slot->rows == 1;
    if (vector && slot->optional)
        return true;
    const random_values values = {
        .seed = rng_next(&(rng){slot->layer << 32 | slot->expert << 8 | slot->role}),
        .centre = vector ? 1 : 0,
        .reach = vector                         ? 0.25F
                 : slot->role == ROLE_EMBEDDING ? 1
                                                : reach_for(slot->cols),
    };
    tensor->type = vector || slot->role == ROLE_ROUTER ? REF_F32 : s->type;
    loader_keep(s->model, random_rows_attach(tensor, values));
    return true;
}

static bool choose_type(const char *name, ref_type *type, GError **error)
{
    int chosen = text_choose("weight type", name, ref_type_names, error);
    if (chosen == REF_I32 || chosen == REF_I8)
        return fail(error, ERROR_INPUT, "%s has no scale, and is no type for weights", name);
    *type = (ref_type)MAX(chosen, 0);
    return chosen >= 0;
}

static bool open_synth(model_file *model, const char *path, GError **error)
{
    g_auto(GStrv) words = g_strsplit(path, ":", 3);
    const char *names[G_N_ELEMENTS(presets) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
        names[i] = presets[i].name;
    int preset = text_choose("synthetic model", words[1], names, error);
    if (preset < 0)
        return false;
    synthesis s = {.model = model, .type = presets[preset].type};
    if (words[2] && !choose_type(words[2], &s.type, error))
        return false;
    model_config *config = &model->config;
    *config = presets[preset].config;
    config->norm_eps = 1e-5F;
    /* The tiny models grow to hold a block of 256. */
    config->dim = MAX(config->dim, ref_formats[s.type].block_values);
    config->hidden = MAX(config->hidden, ref_formats[s.type].block_values);
    model->architecture = config->n_experts ? "mixtral" : "llama";
    return loader_check_config(config, error) && loader_bind(model, find, &s, error);
}

const model_format synth_format = {.open = open_synth};
