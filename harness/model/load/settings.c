#include "model/load/settings.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

/* A setting as the file has it, or else under its first name with no value. */
typedef struct {
    char key[128];
    const json_t *value;
} setting;

static const json_t *look_up(const model_source *s, const char *key)
{
    if (!s->is_folder)
        return json_object_get(s->settings, key);
    const json_t *value = s->settings;
    g_auto(GStrv) steps = g_strsplit(key, ".", -1);
    for (char **step = steps; *step; step++)
        value = json_object_get(value, *step);
    return value;
}

static setting find(model_source *s, const char *folder, const char *gguf)
{
    const char *names = s->is_folder ? folder : gguf;
    g_auto(GStrv) keys = g_strsplit(names ? names : "", "|", -1);
    setting found = {0};
    for (char **key = keys; *key && !found.value; key++) {
        const json_t *value = look_up(s, *key);
        found.value = json_is_null(value) ? NULL : value;
        if (found.value || key == keys)
            g_strlcpy(found.key, *key, sizeof found.key);
        json_object_set_new(s->asked, *key, json_true());
    }
    return found;
}

static void refuse(model_source *s, const setting *bad, const char *format, ...) G_GNUC_PRINTF(3, 4);

static void refuse(model_source *s, const setting *bad, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *problem = g_strdup_vprintf(format, args);
    va_end(args);
    if (s->is_folder)
        source_fail(s, "%s in config.json %s", bad->key, problem);
    else
        source_fail(s, "the key %s.%s %s", s->scope, bad->key, problem);
}

/* GGUF may list a value for each layer, with 0 for the layers that have no such part. */
static const json_t *one_for_all_layers(model_source *s, const setting *found)
{
    const json_t *common = found->value;
    for (size_t i = 0; !s->is_folder && i < json_array_size(found->value); i++) {
        const json_t *each = json_array_get(found->value, i);
        if (json_number_value(common) == 0)
            common = each;
        else if (json_number_value(each) != 0 && !json_equal(each, common))
            refuse(s, found, "differs between layers, which is not supported");
    }
    return common;
}

static double number_within(model_source *s, const setting *found, double fallback, double least, double most)
{
    const json_t *value = one_for_all_layers(s, found);
    double number = value ? json_number_value(value) : fallback;
    if (value && !json_is_number(value))
        refuse(s, found, "is not a number");
    else if (!value && !(fallback >= least))
        refuse(s, found, "is missing");
    else if (number < least || number > most)
        refuse(s, found, "is %.10g, and must be from %.10g to %.10g", number, least, most);
    else
        return number;
    return least;
}

static size_t whole_within(model_source *s, setting found, size_t fallback, size_t least, size_t most)
{
    double number = number_within(s, &found, (double)fallback, (double)least, (double)most);
    if (number != floor(number))
        refuse(s, &found, "is not a whole number");
    return (size_t)number;
}

size_t settings_size(model_source *s, const char *folder, const char *gguf, size_t fallback, size_t most)
{
    return whole_within(s, find(s, folder, gguf), fallback, 1, most);
}

size_t settings_count(model_source *s, const char *folder, const char *gguf, size_t fallback, size_t most)
{
    return whole_within(s, find(s, folder, gguf), fallback, 0, most);
}

double settings_number(model_source *s, const char *folder, const char *gguf, double fallback)
{
    setting found = find(s, folder, gguf);
    return number_within(s, &found, fallback, 0, FLT_MAX);
}

const json_t *settings_value(model_source *s, const char *folder, const char *gguf)
{
    return find(s, folder, gguf).value;
}

bool settings_has(model_source *s, const char *folder, const char *gguf)
{
    return settings_value(s, folder, gguf) != NULL;
}

static bool truth_of(const json_t *value)
{
    return json_is_true(value) || json_number_value(value) != 0;
}

bool settings_flag(model_source *s, const char *folder, const char *gguf, bool fallback)
{
    setting found = find(s, folder, gguf);
    if (found.value && !json_is_boolean(found.value) && !json_is_number(found.value))
        refuse(s, &found, "is neither true nor false");
    return found.value ? truth_of(found.value) : fallback;
}

const char *settings_text(model_source *s, const char *folder, const char *gguf, const char *fallback)
{
    setting found = find(s, folder, gguf);
    if (found.value && !json_is_string(found.value))
        refuse(s, &found, "is not text");
    return json_is_string(found.value) ? json_string_value(found.value) : fallback;
}

void settings_require(model_source *s, const char *folder, const char *supported)
{
    setting found = find(s, folder, NULL);
    const char *text = settings_text(s, folder, NULL, NULL);
    if (text && !text_is_among(text, strlen(text), supported, '|'))
        refuse(s, &found, "is '%s', which is not supported (only %s)", text, supported);
}

bool settings_layer_is(model_source *s, const char *kind, const char *others, const char *gguf, bool fallback)
{
    setting list = find(s, "layer_types", gguf);
    if (!list.value || (!s->is_folder && !json_is_array(list.value)))
        return fallback;
    const json_t *own = json_array_get(list.value, (size_t)s->layer);
    const char *name = json_is_string(own) ? json_string_value(own) : "";
    bool is_kind = text_is_among(name, strlen(name), kind, '|');
    if (!own)
        refuse(s, &list, "has no entry for layer %d", s->layer);
    else if (s->is_folder && !is_kind && !text_is_among(name, strlen(name), others, '|'))
        refuse(s, &list, "has '%s', which is not supported (only %s|%s)", name, kind, others);
    return s->is_folder ? is_kind : truth_of(own);
}

void settings_add_defaults(model_source *s, const char *text)
{
    g_auto(GStrv) pairs = g_strsplit(text ? text : "", " ", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *value = strchr(*pair, '=');
        *value++ = 0;
        if (!json_object_get(s->settings, *pair))
            json_object_set_new(s->settings, *pair, json_loads(value, JSON_DECODE_ANY, NULL));
    }
}

/* With the value at which each changes nothing. */
static const struct {
    const char *folder, *gguf;
    double neutral;
} changing[] = {
    {"is_causal", "attention.causal", 1},
    {"use_bidirectional_attention", NULL, 0},
    {"per_layer_config", NULL, 0},
    {NULL, "attention.max_alibi_bias", 0},
    {NULL, "attention.clamp_kqv", 0},
    {NULL, "attention.scale", 0},
    {NULL, "attention.sliding_window", 0},
    {NULL, "attention.rope_pattern", 1},
    {NULL, "attention.temperature_scale", 0},
    {NULL, "attn_logit_softcapping", 0},
    {NULL, "final_logit_softcapping", 0},
    {NULL, "embedding_scale", 1},
    {NULL, "residual_scale", 1},
    {NULL, "logit_scale", 1},
    {NULL, "swiglu_clamp", 0},
    {NULL, "expert_weights_scale", 1},
    {NULL, "expert_gating_func", 1},
    {NULL, "expert_group_count", 1},
};

static bool is_neutral(const json_t *value, double neutral)
{
    bool all = !json_object_size(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        all &= is_neutral(json_array_get(value, i), neutral);
    if (json_is_array(value) || json_is_object(value))
        return all;
    return json_is_true(value) + json_number_value(value) == neutral;
}

void settings_check_unread(model_source *s)
{
    for (size_t i = 0; i < G_N_ELEMENTS(changing); i++) {
        const char *key = s->is_folder ? changing[i].folder : changing[i].gguf;
        if (!key || json_object_get(s->asked, key))
            continue;
        setting found = find(s, key, key);
        if (found.value && !is_neutral(found.value, changing[i].neutral))
            refuse(s, &found, "changes the result, and is not supported in this architecture");
    }
}
