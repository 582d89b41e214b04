#include "report/results.h"

results_kind results_kind_of(const json_t *document)
{
    const char *command = document_get_text(document, "command");
    if (g_strv_contains((const char *const[]){"bench", "tune", NULL}, command))
        return RESULTS_TIMED;
    return g_strv_contains((const char *const[]){"check", "merge", NULL}, command) ? RESULTS_CHECKED : RESULTS_OTHER;
}

json_t *results_read(const char *path, GError **error)
{
    g_autoptr(json_t) document = document_read(path, error);
    if (document && results_kind_of(document) == RESULTS_OTHER)
        return fail_null(error, ERROR_INPUT, "%s holds no results of `assay check` or `assay bench`", path);
    return g_steal_pointer(&document);
}

const json_t *results_device(const json_t *document, const json_t *result)
{
    const json_t *devices = json_object_get(document, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (g_str_equal(document_get_text(json_array_get(devices, i), "id"), document_get_text(result, "device")))
            return json_array_get(devices, i);
    return NULL;
}

bool results_same_device(const json_t *a, const json_t *b)
{
    for (const char *const *key = (const char *const[]){"api", "name", "driver", "driver_version", NULL}; *key; key++)
        if (!g_str_equal(document_get_text(a, *key), document_get_text(b, *key)))
            return false;
    return true;
}
