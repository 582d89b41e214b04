#include "model/load/json_file.h"

#include <stdint.h>

#include "base/file.h"

enum { MAX_TREE_BYTES = 176 << 20 };

/* At least what Jansson allocates, with malloc's overhead and its tables just after they have doubled. */
static uint64_t tree_bytes(const char *text, size_t length)
{
    static const uint16_t costs[256] = {['{'] = 224, ['['] = 128, ['"'] = 80, [','] = 24, [':'] = 32};
    enum { STRING_BYTE = 4, NUMBER = 32 };
    uint64_t bytes = 0;
    bool quoted = false, escaped = false;
    for (size_t i = 0; i < length && bytes <= MAX_TREE_BYTES; i++) {
        if (quoted || g_ascii_isalnum(text[i]))
            bytes += STRING_BYTE;
        if (!quoted && g_ascii_isdigit(text[i]) && (i == 0 || !g_ascii_isdigit(text[i - 1])))
            bytes += NUMBER;
        if (!quoted)
            bytes += costs[(uint8_t)text[i]];
        quoted ^= text[i] == '"' && !escaped;
        escaped = quoted && text[i] == '\\' && !escaped;
    }
    return bytes;
}

json_t *json_file_parse(const char *text, size_t length, GError **error)
{
    if (length > MAX_TREE_BYTES || tree_bytes(text, length) > MAX_TREE_BYTES)
        return fail_null(error, ERROR_INPUT, "its JSON would take more than %d MiB to parse", MAX_TREE_BYTES >> 20);
    json_error_t cause;
    json_auto_t *root = json_loadb(length ? text : "", length, JSON_ALLOW_NUL, &cause);
    if (!root)
        return fail_null(error, ERROR_INPUT, "bad JSON at line %d: %s", cause.line, cause.text);
    return json_is_object(root) ? json_incref(root) : fail_null(error, ERROR_INPUT, "its JSON is not an object");
}

json_t *json_file_read(const char *path, GError **error)
{
    g_autoptr(GBytes) file = file_map(path, error);
    return file ? json_file_parse(g_bytes_get_data(file, NULL), g_bytes_get_size(file), error) : NULL;
}

const char *json_file_text(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}
