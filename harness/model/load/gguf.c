/* A model in one GGUF file, or split over several. */
#include <math.h>
#include <string.h>

#include "model/family/architecture.h"
#include "model/load/gguf_file.h"
#include "model/load/settings.h"

static bool add_part(model_file *model, const char *path, uint32_t index, uint32_t count, GHashTable *table,
                     GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INPUT, "part %u of %u is missing: %s", index + 1, count, path);
    g_auto(gguf_file) part = {0};
    bool read = gguf_read(&part, model_map(model, path, error), error);
    if (read && (gguf_count(&part, "split.no", 0) != index || gguf_count(&part, "split.count", 0) != count))
        return fail(error, ERROR_INPUT, "%s is not part %u of %u", path, index + 1, count);
    if (read && gguf_add_tensors(&part, table, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

#define PART_SUFFIX "-%05u-of-%05u.gguf"

static bool add_other_parts(model_file *model, gguf_file *first, const char *path, GHashTable *table, GError **error)
{
    uint32_t count = gguf_count(first, "split.count", 1);
    g_autofree char *suffix = g_strdup_printf(PART_SUFFIX, 1, count);
    if (count > TABLE_MAX_FILES)
        return fail(error, ERROR_INPUT, "it claims %u parts; the limit is %d", count, TABLE_MAX_FILES);
    if (count > 1 && !g_str_has_suffix(path, suffix))
        return fail(error, ERROR_INPUT, "the other %u parts cannot be found, as its name does not end with %s",
                    count - 1, suffix);
    for (uint32_t i = 1; i < count; i++) {
        g_autofree char *part =
            g_strdup_printf("%.*s" PART_SUFFIX, (int)(strlen(path) - strlen(suffix)), path, i + 1, count);
        if (!add_part(model, part, i, count, table, error))
            return false;
    }
    uint32_t found = g_hash_table_size(table), claimed = gguf_count(first, "split.tensors.count", found);
    return found == claimed || fail(error, ERROR_INPUT, "its parts hold %u tensors of %u", found, claimed);
}

/* What is not finite becomes text, which no setting takes for a number. */
static json_t *next_number(gguf_value *numbers)
{
    double number = gguf_next_number(numbers);
    return isfinite(number) ? json_real(number) : json_string("not finite");
}

/* A list has a value for each layer. */
static json_t *setting_of(gguf_file *g, const char *key, gguf_value value)
{
    if (value.type == GGUF_STRING)
        return json_string(gguf_name(g, key, "").text);
    if (value.count == 1)
        return next_number(&value);
    json_t *list = json_array();
    while (value.count && json_array_size(list) < SETTINGS_MAX_LAYERS)
        json_array_append_new(list, next_number(&value));
    return list;
}

static bool take_settings(gguf_file *g, model_source *s, GError **error)
{
    enum { MOST_SETTINGS = 512 };
    g_autofree char *prefix = g_strconcat(s->scope, ".", NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, g->keys);
    for (void *key, *value; g_hash_table_iter_next(&iterator, &key, &value);) {
        if (json_object_size(s->settings) == MOST_SETTINGS)
            return fail(error, ERROR_INPUT, "it has more than %d keys of its architecture", MOST_SETTINGS);
        if (g_str_has_prefix(key, prefix))
            json_object_set_new(s->settings, (char *)key + strlen(prefix), setting_of(g, key, *(gguf_value *)value));
    }
    return true;
}

static bool open_gguf(model_file *model, const char *path, GError **error)
{
    g_auto(gguf_file) g = {0};
    if (!gguf_read(&g, model_map(model, path, error), error))
        return false;
    uint32_t part = gguf_count(&g, "split.no", 0);
    if (part)
        return fail(error, ERROR_INPUT, "this is part %u of a split model: name the first", part + 1);
    if (!g.n_tensors && gguf_count(&g, "split.count", 1) <= 1)
        return fail(error, ERROR_INPUT, "it holds no weights");
    loader_quote architecture = gguf_name(&g, "general.architecture", "");
    g_auto(model_source) s = source_for(model);
    return architecture_choose(&s, architecture.text, error) && take_settings(&g, &s, error) &&
           gguf_add_tensors(&g, s.table, error) && add_other_parts(model, &g, path, s.table, error) &&
           architecture_read(&s, error);
}

const model_format gguf_format = {.open = open_gguf, .open_tokenizer = gguf_open_tokenizer};
