/* Seeded random weights in the shapes of known models, which each architecture lists. */
#include "base/rng.h"
#include "base/text.h"
#include "model/family/architecture.h"
#include "model/load/loader.h"
#include "model/load/random_rows.h"
#include "model/load/settings.h"

typedef struct {
    ref_type type, experts_type;
} weight_types;

/* Llama's tensors are seeded by their places here, and the rest by their names. */
static const char *const numbered_roles[] = {
    "token_embd", "output_norm", "output",   "attn_norm",    "attn_q",   "attn_k", "attn_v",   "attn_output", "q_bias",
    "k_bias",     "v_bias",      "ffn_norm", "ffn_gate_inp", "ffn_gate", "ffn_up", "ffn_down", NULL,
};

static uint64_t seed_of(const model_source *s, const tensor_spec *spec, size_t index)
{
    g_autoptr(GString) role = g_string_new_len(spec->gguf, (gssize)strcspn(spec->gguf, "|"));
    g_string_replace(role, ".weight", "", 1);
    g_string_replace(role, "_exps", "", 1);
    uint64_t place = (uint64_t)MAX(s->layer, 0) << 32 | index << 8;
    for (size_t i = 0; numbered_roles[i]; i++)
        if (g_str_equal(role->str, numbered_roles[i]))
            return rng_next(&(rng){place | i});
    rng named = rng_stream(place, role->str);
    return rng_next(&named);
}

/* Uniform values within sqrt(3 / cols) keep a product as large as its input. */
static float reach_for(uint64_t cols)
{
    uint64_t root = 1;
    while (3 * root * root < cols)
        root++;
    return 1 / (float)root;
}

/* Rows that are not whole blocks get a type with smaller ones, as llama-quantize gives them. */
static ref_type type_for(ref_type wanted, uint64_t cols)
{
    if (cols % ref_formats[wanted].block_values == 0)
        return wanted;
    return cols % ref_formats[REF_Q8_0].block_values ? REF_F16 : REF_Q8_0;
}

/* A preset says which of the optional tensors it has. */
static bool is_present(model_source *s, const tensor_spec *spec)
{
    if (!spec->optional)
        return true;
    return spec->rows == 1 ? settings_flag(s, NULL, "biased", false) : !settings_flag(s, NULL, "tied", false);
}

static model_tensor invent(model_source *s, const tensor_spec *spec, size_t index, size_t count)
{
    if (!is_present(s, spec))
        return (model_tensor){0};
    const weight_types *types = s->inventor;
    random_values values = {.seed = seed_of(s, spec, index), .centre = spec->typical, .reach = reach_for(spec->cols)};
    model_tensor tensor = {.type = REF_F32, .rows = spec->rows, .cols = spec->cols};
    if (spec->rows == 1)
        values.reach = 0.25F;
    else if (!spec->unquantized)
        tensor.type = type_for(count > 1 ? types->experts_type : types->type, spec->cols);
    if (g_str_equal(spec->gguf, "token_embd.weight"))
        values.reach = 1;
    model_keep(s->model, random_rows_attach(&tensor, values));
    return tensor;
}

static const model_preset *find_preset(const char *name, const model_architecture **owner, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const model_architecture *const *a = architecture_all(); *a; a++)
        for (const model_preset *preset = (*a)->presets; preset && preset->name; preset++) {
            *owner = *a;
            if (g_ascii_strcasecmp(name, preset->name) == 0)
                return preset;
            g_ptr_array_add(names, (char *)preset->name);
        }
    g_ptr_array_add(names, NULL);
    text_choose("synthetic model", name, (const char *const *)names->pdata, error);
    return NULL;
}

static bool choose_types(const model_preset *preset, const char *name, weight_types *types, GError **error)
{
    *types = (weight_types){preset->type, preset->experts_type ? preset->experts_type : preset->type};
    if (!name)
        return true;
    int chosen = text_choose("weight type", name, ref_type_names, error);
    if (chosen == REF_I32 || chosen == REF_I8)
        return fail(error, ERROR_INPUT, "%s has no scale, and is no type for weights", name);
    types->type = types->experts_type = (ref_type)MAX(chosen, 0);
    return chosen >= 0;
}

/* The tiny models grow to hold a block of 256. */
static void widen_for_blocks(model_source *s, size_t block)
{
    static const char *const widths[] = {"embedding_length", "feed_forward_length", "expert_feed_forward_length"};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
        if (settings_count(s, NULL, widths[i], block, SETTINGS_MAX_HIDDEN) < block)
            json_object_set_new(s->settings, widths[i], json_integer((json_int_t)block));
}

static bool open_synth(model_file *model, const char *path, GError **error)
{
    g_auto(GStrv) words = g_strsplit(path, ":", 3);
    const model_architecture *architecture = NULL;
    const model_preset *preset = find_preset(words[1], &architecture, error);
    weight_types types;
    if (!preset || !choose_types(preset, words[2], &types, error))
        return false;
    g_auto(model_source) s = source_for(model);
    s.invent = invent;
    s.inventor = &types;
    settings_add_defaults(&s, preset->settings);
    widen_for_blocks(&s, ref_formats[types.experts_type].block_values);
    return architecture_choose(&s, architecture->gguf_name, error) && architecture_read(&s, error);
}

const model_format synth_format = {.open = open_synth};
