/* The merges of a tokenizer.json, parsed a few at a time. Here only strings and brackets are followed: Jansson still
 * judges every byte. */
#include <string.h>

#include "model/load/tokenizer_json.h"

enum { BATCH_BYTES = 1 << 16, MAX_REST_BYTES = 48 << 20 };

/* The first comma or closing bracket from `at` on that is within no string or further bracket, or `end`. */
static const char *end_of_item(const char *at, const char *end)
{
    size_t depth = 0;
    for (bool quoted = false; at < end; at++) {
        if (quoted && *at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (quoted)
            continue;
        else if (*at == '[' || *at == '{')
            depth++;
        else if (!depth && (*at == ',' || *at == ']' || *at == '}'))
            break;
        else if (*at == ']' || *at == '}')
            depth--;
    }
    return at;
}

/* The place after `word` and the white space before it, or NULL if something else is at `at`. */
static const char *skip(const char *at, const char *end, const char *word)
{
    while (at && at < end && g_ascii_isspace(*at))
        at++;
    bool found = at && (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
    return found ? at + strlen(word) : NULL;
}

/* Where the value under a quoted key starts, in the object at `at`, or NULL. As in Jansson, the last counts. */
static const char *find_member(const char *at, const char *end, const char *key)
{
    const char *found = NULL;
    for (at = skip(at, end, "{"); at; at = skip(end_of_item(at, end), end, ",")) {
        const char *value = skip(skip(at, end, key), end, ":");
        found = value ? value : found;
    }
    return found;
}

/* The end of the items from `at` on that make at least `size` bytes, or of the last. */
static const char *end_of_items(const char *at, const char *end, size_t size)
{
    const char *stop = end_of_item(at, end);
    while (stop < end && *stop == ',' && (size_t)(stop - at) < size)
        stop = end_of_item(stop + 1, end);
    return stop;
}

json_t *tokenizer_json_parse(const char *text, size_t length, merges_text *merges, GError **error)
{
    *merges = (merges_text){0};
    const char *end = length ? text + length : NULL;
    const char *start = skip(find_member(find_member(text, end, "\"model\""), end, "\"merges\""), end, "[");
    const char *stop = start ? end_of_items(start, end, SIZE_MAX) : end;
    if (stop == end || length - (size_t)(stop - start) > MAX_REST_BYTES)
        return json_file_parse(text, length, error);
    *merges = (merges_text){.start = start, .end = stop};
    g_autoptr(GString) rest = g_string_new_len(text, start - text);
    for (const char *at = start; at < stop; at++)
        if (*at == '\n' && rest->len < MAX_REST_BYTES) /* so that an error names the right line */
            g_string_append_c(rest, '\n');
    g_string_append_len(rest, stop, end - stop);
    return json_file_parse(rest->str, rest->len, error);
}

/* A merge is "left right", or since tokenizers 0.20 ["left", "right"]. */
static bool add_merges(tokenizer *t, const json_t *merges, GError **error)
{
    g_autoptr(GString) pair = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(merges); i++) {
        const json_t *merge = json_array_get(merges, i);
        const json_t *second = json_array_size(merge) == 2 ? json_array_get(merge, 1) : NULL;
        const json_t *first = second ? json_array_get(merge, 0) : merge;
        json_file_append(g_string_truncate(pair, 0), json_string_value(first), json_string_length(first));
        if (!second && g_str_has_prefix(pair->str, "#version"))
            continue;
        const char *space = second ? NULL : memchr(pair->str, ' ', pair->len);
        size_t left = space ? (size_t)(space - pair->str) : pair->len;
        if (json_is_string(first) && json_is_string(second))
            json_file_append(g_string_append_c(pair, ' '), json_string_value(second), json_string_length(second));
        if (!vocab_add_merge(t, pair->str, pair->len, left, true, error))
            return false;
    }
    return true;
}

static bool add_batch(tokenizer *t, const char *start, const char *stop, GError **error)
{
    if (stop - start > MAX_REST_BYTES)
        return fail(error, ERROR_INPUT, "a merge after the first %u is far too long", t->n_merges);
    g_autoptr(GString) text = g_string_new("{\"merges\":[");
    g_string_append_len(text, start, stop - start);
    g_string_append(text, "]}");
    json_auto_t *batch = json_file_parse(text->str, text->len, error);
    if (!batch)
        g_prefix_error(error, "in the merges after the first %u: ", t->n_merges);
    return batch && add_merges(t, json_object_get(batch, "merges"), error);
}

bool tokenizer_json_read_merges(tokenizer *t, const json_t *parsed, merges_text text, GError **error)
{
    t->by_merges = true;
    if (!add_merges(t, parsed, error))
        return false;
    for (const char *at = text.start; at && at < text.end;) {
        const char *stop = end_of_items(at, text.end, BATCH_BYTES);
        if (!add_batch(t, at, stop, error))
            return false;
        at = stop + 1;
    }
    return true;
}
