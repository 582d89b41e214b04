#include "model/load/json_fields.h"

#include <string.h>

static bool is_listed(const char *fields, const char *key, const json_t *value)
{
    static const char letters[] = {[JSON_OBJECT] = 'o', [JSON_ARRAY] = 'a', [JSON_STRING] = 's', [JSON_INTEGER] = 'i',
                                   [JSON_REAL] = 'r',   [JSON_TRUE] = 'b',  [JSON_FALSE] = 'b'};
    for (const char *at = fields; *at; at += strspn(at, " ")) {
        size_t name = strcspn(at, ":"), whole = strcspn(at, " ");
        if (name == strlen(key) && memcmp(at, key, name) == 0)
            return memchr(at + name, letters[json_typeof(value)], whole - name) != NULL;
        at += whole;
    }
    return false;
}

bool json_fields_hold(const json_t *object, const char *what, const char *fields, GError **error)
{
    if (!json_is_object(object))
        return fail(error, ERROR_INPUT, "%s is not an object", what);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value) {
        if (!json_is_null(value) && !is_listed(fields, key, value))
            return json_field_refuse(object, what, key, error);
    }
    return true;
}

bool json_field_flag(const json_t *object, const char *key, bool fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

bool json_field_is(const json_t *object, const char *key, const char *text)
{
    return g_str_equal(json_file_text(object, key, ""), text);
}

json_t *json_field(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

bool json_field_refuse(const json_t *object, const char *what, const char *key, GError **error)
{
    const json_t *value = json_field(object, key);
    if (!value)
        return fail(error, ERROR_INPUT, "%s has no %s", what, key);
    char text[400] = {0};
    json_dumpb(value, text, sizeof text - 1,
               JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    return fail(error, ERROR_INPUT, "%s has %.100s = %s, which is not supported", what, key, text);
}
