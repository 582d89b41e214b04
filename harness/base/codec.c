#include "base/codec.h"

#include <math.h>

json_t *json_of_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

json_t *json_of_real(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *json_of_flags(uint32_t bits, const char *const *names)
{
    json_t *array = json_array();
    for (int bit = 0; names[bit]; bit++)
        if (bits >> bit & 1)
            json_array_append_new(array, json_string(names[bit]));
    return array;
}

codec codec_writer(void)
{
    return (codec){.json = json_object()};
}

codec codec_reader(const json_t *json)
{
    return (codec){.json = (json_t *)json, .reading = true};
}

static json_t *get(codec *c, const char *key)
{
    return key ? json_object_get(c->json, key) : json_array_get(c->json, c->next++);
}

/* Jansson sets nothing if `value` is NULL. */
static void put(codec *c, const char *key, json_t *value)
{
    if (key)
        json_object_set_new(c->json, key, value);
    else
        json_array_append_new(c->json, value);
}

bool codec_has(const codec *c, const char *key, bool present)
{
    return c->reading ? json_object_get(c->json, key) != NULL : present;
}

bool codec_optional(const codec *c, const char *key, bool *present)
{
    if (c->reading)
        *present = codec_has(c, key, false);
    return *present;
}

codec codec_object(codec *c, const char *key)
{
    if (c->reading)
        return codec_reader(get(c, key));
    codec inner = codec_writer();
    put(c, key, inner.json);
    return inner;
}

codec codec_array(codec *c, const char *key, size_t *count)
{
    codec items = c->reading ? codec_reader(get(c, key)) : (codec){.json = json_array()};
    if (c->reading)
        *count = json_array_size(items.json);
    else
        put(c, key, items.json);
    return items;
}

void codec_text(codec *c, const char *key, char **text)
{
    if (c->reading)
        *text = g_strdup(json_string_value(get(c, key)));
    else
        put(c, key, json_of_text(*text));
}

void codec_texts(codec *c, const char *key, GStrv *texts)
{
    if (!codec_has(c, key, *texts))
        return;
    size_t count = c->reading ? 0 : g_strv_length(*texts);
    codec items = codec_array(c, key, &count);
    if (c->reading)
        *texts = g_new0(char *, count + 1);
    for (char **text = *texts; text < *texts + count; text++) {
        codec_text(&items, NULL, text);
        if (!*text)
            break;
    }
}

void codec_path(codec *c, const char *key, char **path)
{
    g_autofree char *escaped = !c->reading && *path ? g_strescape(*path, NULL) : NULL;
    codec_text(c, key, &escaped);
    if (c->reading && escaped)
        *path = g_strcompress(escaped);
}

void codec_sized_chars(codec *c, const char *key, char *text, size_t size)
{
    if (!c->reading) {
        put(c, key, json_of_text(text));
        return;
    }
    const char *found = json_string_value(get(c, key));
    g_strlcpy(text, found ? found : "", size);
}

void codec_sized_integer(codec *c, const char *key, void *integer, size_t size)
{
    uint64_t *wide = integer;
    uint32_t *narrow = integer;
    if (!c->reading)
        put(c, key, json_integer((json_int_t)(size == sizeof *wide ? *wide : *narrow)));
    else if (size == sizeof *wide)
        *wide = (uint64_t)json_integer_value(get(c, key));
    else
        *narrow = (uint32_t)json_integer_value(get(c, key));
}

void codec_bool(codec *c, const char *key, bool *value)
{
    if (c->reading)
        *value = json_is_true(get(c, key));
    else
        put(c, key, json_boolean(*value));
}

void codec_real(codec *c, const char *key, double *value)
{
    if (!c->reading) {
        put(c, key, json_of_real(*value));
        return;
    }
    const json_t *found = get(c, key);
    if (json_is_number(found))
        *value = json_number_value(found);
    else if (g_strcmp0(json_string_value(found), "inf") == 0)
        *value = INFINITY;
    else if (g_strcmp0(json_string_value(found), "-inf") == 0)
        *value = -INFINITY;
    else
        *value = NAN;
}

void codec_figure(codec *c, const char *key, double *value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double rounded = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.4g", *value), NULL);
    codec_real(c, key, c->reading ? value : &rounded);
}

static unsigned index_of(const json_t *name, const char *const *names)
{
    unsigned index = 0;
    while (names[index] && g_strcmp0(names[index], json_string_value(name)) != 0)
        index++;
    return index;
}

void codec_enum(codec *c, const char *key, unsigned *value, const char *const *names)
{
    if (!c->reading) {
        put(c, key, json_string(names[*value]));
        return;
    }
    unsigned index = index_of(get(c, key), names);
    *value = names[index] ? index : index - 1;
}

void codec_flags(codec *c, const char *key, uint32_t *bits, const char *const *names)
{
    if (!c->reading) {
        put(c, key, json_of_flags(*bits, names));
        return;
    }
    const json_t *array = get(c, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        unsigned bit = index_of(json_array_get(array, i), names);
        if (names[bit])
            *bits |= 1U << bit;
    }
}
