#include "report/collection.h"

#include <string.h>

#include "report/results.h"

static void device_free(void *data)
{
    collected_device *d = data;
    g_free(d->label);
    json_decref(d->checked);
    json_decref(d->timed);
    json_decref(d->ceilings);
    g_free(d);
}

static void document_free(void *document)
{
    json_decref(document);
}

static collected_device *find_device(collection *c, const json_t *info)
{
    for (size_t i = 0; i < c->devices->len; i++)
        if (results_same_device(((collected_device *)c->devices->pdata[i])->info, info))
            return c->devices->pdata[i];
    collected_device *d = g_new(collected_device, 1);
    *d = (collected_device){info, NULL, json_array(), json_array(), json_object()};
    g_ptr_array_add(c->devices, d);
    return d;
}

static void take_ceilings(collected_device *d, json_t *ceilings)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(ceilings, key, value) {
        double known = document_get_number(d->ceilings, key), number = json_number_value(value);
        if (number > 0 && !(g_str_has_suffix(key, "seconds") ? known < number : known > number))
            json_object_set(d->ceilings, key, value);
    }
}

static bool take_document(collection *c, const json_t *document, const char *path, GError **error)
{
    results_kind kind = results_kind_of(document);
    const json_t *devices = json_object_get(document, "devices"), *results = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(devices); i++)
        take_ceilings(find_device(c, json_array_get(devices, i)),
                      json_object_get(json_array_get(devices, i), "ceilings"));
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        const json_t *info = results_device(document, result);
        if (!info)
            return fail(error, ERROR_INPUT, "%s: result %zu is of no device that the file lists", path, i + 1);
        collected_device *d = find_device(c, info);
        json_array_append(kind == RESULTS_TIMED ? d->timed : d->checked, result);
        const char *op = document_get_text(result, "op");
        if (kind == RESULTS_CHECKED && !g_ptr_array_find_with_equal_func(c->ops, op, g_str_equal, NULL))
            g_ptr_array_add(c->ops, (void *)op);
    }
    return true;
}

/* "vulkan llvmpipe", from "llvmpipe (LLVM 15.0.6, 256 bits)". */
static char *short_label(const json_t *info)
{
    const char *name = document_get_text(info, "name"), *aside = strstr(name, " (");
    return g_strdup_printf("%s %.*s", document_get_text(info, "api"), (int)(aside ? aside - name : (long)strlen(name)),
                           name);
}

static void label_devices(collection *c)
{
    for (size_t i = 0; i < c->devices->len; i++) {
        collected_device *d = c->devices->pdata[i];
        g_autofree char *label = short_label(d->info);
        size_t alike = 0;
        for (size_t j = 0; j < c->devices->len; j++) {
            g_autofree char *other = short_label(((collected_device *)c->devices->pdata[j])->info);
            alike += g_str_equal(label, other);
        }
        d->label = alike > 1 ? g_strdup_printf("%s, %s", label, document_get_text(d->info, "driver_version"))
                             : g_steal_pointer(&label);
    }
}

collection *collection_read(char **paths, GError **error)
{
    g_autoptr(collection) c = g_new(collection, 1);
    *c = (collection){g_ptr_array_new_with_free_func(document_free), g_ptr_array_new_with_free_func(device_free),
                      g_ptr_array_new()};
    for (char **path = paths; *path; path++) {
        json_t *document = results_read(*path, error);
        if (!document)
            return NULL;
        g_ptr_array_add(c->documents, document);
        if (!take_document(c, document, *path, error))
            return NULL;
    }
    label_devices(c);
    return g_steal_pointer(&c);
}

void collection_free(collection *c)
{
    if (!c)
        return;
    g_ptr_array_unref(c->ops);
    g_ptr_array_unref(c->devices);
    g_ptr_array_unref(c->documents);
    g_free(c);
}

json_t *collection_filter(const json_t *results, const char *key, const char *value)
{
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(results); i++)
        if (g_str_equal(document_get_text(json_array_get(results, i), key), value))
            json_array_append(kept, json_array_get(results, i));
    return kept;
}
