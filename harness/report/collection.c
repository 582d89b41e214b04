#include "report/collection.h"

#include <math.h>
#include <string.h>

static void device_free(void *data)
{
    collected_device *d = data;
    g_free(d->label);
    g_ptr_array_unref(d->checked);
    g_ptr_array_unref(d->timed);
    g_free(d);
}

static collected_device *find_device(collection *c, const document_device *described)
{
    for (size_t i = 0; i < c->devices->len; i++)
        if (document_same_device(collection_device(c, i)->described, described))
            return c->devices->pdata[i];
    collected_device *d = g_new(collected_device, 1);
    *d = (collected_device){
        .described = described,
        .checked = g_ptr_array_new(),
        .timed = g_ptr_array_new(),
        .ceilings = {.read_gb_per_s = NAN, .f32_gflop_per_s = NAN, .dispatch_seconds = NAN},
    };
    g_ptr_array_add(c->devices, d);
    return d;
}

static void take_ceilings(ceilings *best, const ceilings *measured)
{
    if (measured->read_gb_per_s > 0)
        best->read_gb_per_s = fmax(best->read_gb_per_s, measured->read_gb_per_s);
    if (measured->f32_gflop_per_s > 0)
        best->f32_gflop_per_s = fmax(best->f32_gflop_per_s, measured->f32_gflop_per_s);
    if (measured->dispatch_seconds > 0)
        best->dispatch_seconds = fmin(best->dispatch_seconds, measured->dispatch_seconds);
}

static bool take_document(collection *c, const result_document *d, const char *path, GError **error)
{
    bool timed = document_kind_of(d) == DOCUMENT_TIMED;
    for (size_t i = 0; i < d->devices->len; i++)
        take_ceilings(&find_device(c, document_device_at(d, i))->ceilings, &document_device_at(d, i)->ceilings);
    for (size_t i = 0; i < d->results->len; i++) {
        test_result *r = d->results->pdata[i];
        const document_device *described = document_find_device(d, r->device);
        if (!described)
            return fail(error, ERROR_INPUT, "%s: result %zu is of no device that the file lists", path, i + 1);
        collected_device *device = find_device(c, described);
        g_ptr_array_add(timed ? device->timed : device->checked, r);
        if (!timed && !g_ptr_array_find_with_equal_func(c->ops, r->op, g_str_equal, NULL))
            g_ptr_array_add(c->ops, r->op);
    }
    return true;
}

/* "vulkan llvmpipe", from "llvmpipe (LLVM 15.0.6, 256 bits)". */
static char *short_label(const document_device *device)
{
    const char *name = device->info.name, *aside = strstr(name, " (");
    return g_strdup_printf("%s %.*s", device->api, (int)(aside ? aside - name : (long)strlen(name)), name);
}

static void label_devices(collection *c)
{
    for (size_t i = 0; i < c->devices->len; i++) {
        collected_device *d = c->devices->pdata[i];
        g_autofree char *label = short_label(d->described);
        size_t alike = 0;
        for (size_t j = 0; j < c->devices->len; j++) {
            g_autofree char *other = short_label(collection_device(c, j)->described);
            alike += g_str_equal(label, other);
        }
        d->label =
            alike > 1 ? g_strdup_printf("%s, %s", label, d->described->info.driver_version) : g_steal_pointer(&label);
    }
}

collection *collection_read(char **paths, GError **error)
{
    g_autoptr(collection) c = g_new(collection, 1);
    *c = (collection){
        .documents = g_ptr_array_new_with_free_func((GDestroyNotify)document_free),
        .devices = g_ptr_array_new_with_free_func(device_free),
        .ops = g_ptr_array_new(),
    };
    for (char **path = paths; *path; path++) {
        result_document *d = document_read_results(*path, error);
        if (!d)
            return NULL;
        g_ptr_array_add(c->documents, d);
        if (!take_document(c, d, *path, error))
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

GPtrArray *collection_filter(const GPtrArray *results, const char *op, const char *kernel_name)
{
    GPtrArray *kept = g_ptr_array_new();
    for (size_t i = 0; i < results->len; i++) {
        test_result *r = results->pdata[i];
        if (g_str_equal(r->op, op) && (!kernel_name || g_str_equal(r->kernel, kernel_name)))
            g_ptr_array_add(kept, r);
    }
    return kept;
}

tally collection_tally(const GPtrArray *results)
{
    tally t = {0};
    for (size_t i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        result_count(&t.counts, r);
        if (r->status != STATUS_PASS)
            continue;
        t.max_ulp = fmax(t.max_ulp, r->accuracy.max_ulp);
        t.bound_used = fmax(t.bound_used, r->accuracy.bound_used);
    }
    return t;
}
