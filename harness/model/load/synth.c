/* Seeded random weights in the shapes of known models. Each row is made when it is read, the same on every machine. */
#include <string.h>

#include "base/rng.h"
#include "base/text.h"
#include "model/load/loader.h"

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

enum { LEVELS = 256 };

typedef struct {
    uint64_t seed;
    float centre, reach;                    /* values lie within `reach` of `centre` */
    uint8_t levels[LEVELS * sizeof(float)]; /* the 16-bit values or the scales to draw from: rounding each is slow */
} random_matrix;

static rng row_stream(const model_tensor *tensor, uint64_t row)
{
    const random_matrix *m = tensor->maker;
    return (rng){rng_next(&(rng){m->seed + row})};
}

static void make_floats(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const random_matrix *m = tensor->maker;
    rng r = row_stream(tensor, row);
    for (uint64_t col = 0; col < tensor->cols; col++) {
        float value = m->centre + m->reach * ((float)(int32_t)rng_next(&r) * 0x1p-31F);
        memcpy(data + col * sizeof value, &value, sizeof value);
    }
}

static void make_halves(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const random_matrix *m = tensor->maker;
    rng r = row_stream(tensor, row);
    for (uint64_t col = 0, bits = 0; col < tensor->cols; col++, bits >>= 8) {
        if (col % 8 == 0)
            bits = rng_next(&r);
        memcpy(data + 2 * col, m->levels + 2 * (bits % LEVELS), 2);
    }
}

/* Any bits are valid in a block but for its scales, whose random bytes pick their levels. */
static void make_blocks(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const random_matrix *m = tensor->maker;
    const ref_format format = ref_formats[tensor->type];
    rng r = row_stream(tensor, row);
    size_t size = ref_bytes(tensor->type, tensor->cols), at = 0;
    for (; at + 8 <= size; at += 8)
        memcpy(data + at, &(uint64_t){rng_next(&r)}, 8);
    memcpy(data + at, &(uint64_t){rng_next(&r)}, size - at);
    for (size_t s = 0; s < format.n_scales; s++)
        for (at = format.scale_at[s]; at < size; at += format.block_bytes) {
            if (format.scale_type == REF_F32)
                memcpy(data + at, m->levels + 4 * data[at], 4);
            else
                memcpy(data + at, m->levels + 2 * data[at], 2);
        }
}

static void fill_levels(random_matrix *m, ref_type type)
{
    const ref_format *format = &ref_formats[type];
    for (size_t i = 0; i < LEVELS; i++) {
        double unit = ((double)i + 0.5) * 2 / LEVELS - 1;
        if (format->n_scales) /* of either sign, so that a format's offsets cancel */
            ref_store(format->scale_type, m->levels, i, (unit + (unit < 0 ? -1 : 1)) / 1.5 * m->reach / format->reach);
        else
            ref_store(type, m->levels, i, unit * m->reach);
    }
}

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
    random_matrix *m = loader_keep(s->model, g_new0(random_matrix, 1));
    m->seed = rng_next(&(rng){slot->layer << 32 | slot->expert << 8 | slot->role});
    m->centre = vector ? 1 : 0;
    m->reach = vector ? 0.25F : slot->role == ROLE_EMBEDDING ? 1 : reach_for(slot->cols);
    tensor->type = vector || slot->role == ROLE_ROUTER ? REF_F32 : s->type;
    tensor->make_row = ref_formats[tensor->type].n_scales ? make_blocks
                       : tensor->type == REF_F32          ? make_floats
                                                          : make_halves;
    fill_levels(m, tensor->type);
    tensor->maker = m;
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
