#include "report/collection.h"

#include <math.h>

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
    best->matrix_gflop_per_s = fmax(best->matrix_gflop_per_s, measured->matrix_gflop_per_s);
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
        if (!timed)
            grouping_add(&c->ops, g_strdup(r->op), r);
    }
    return true;
}

/* "vulkan llvmpipe", from "llvmpipe (LLVM 15.0.6, 256 bits)". Where several have that label, the version follows. */
static void label_devices(collection *c)
{
    g_auto(grouping) labels = grouping_new();
    g_autofree const group **alike = g_new(const group *, c->devices->len);
    for (size_t i = 0; i < c->devices->len; i++) {
        const document_device *device = collection_device(c, i)->described;
        g_auto(GStrv) parts = g_strsplit(device->info.name, " (", 2);
        alike[i] = grouping_add(&labels, g_strconcat(device->api, " ", parts[0], NULL), device);
    }
    for (size_t i = 0; i < c->devices->len; i++) {
        collected_device *d = c->devices->pdata[i];
        const char *version = alike[i]->items->len > 1 ? d->described->info.driver_version : NULL;
        d->label = g_strjoin(", ", alike[i]->key, version, NULL);
    }
}

collection *collection_read(char **paths, GError **error)
{
    g_autoptr(collection) c = g_new(collection, 1);
    *c = (collection){
        .documents = g_ptr_array_new_with_free_func((GDestroyNotify)document_free),
        .devices = g_ptr_array_new_with_free_func(device_free),
        .ops = grouping_new(),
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
    grouping_clear(&c->ops);
    g_ptr_array_unref(c->devices);
    g_ptr_array_unref(c->documents);
    g_free(c);
}

GPtrArray *collection_of_op(const GPtrArray *results, const char *op)
{
    GPtrArray *kept = g_ptr_array_new();
    for (size_t i = 0; i < results->len; i++)
        if (g_str_equal(((const test_result *)results->pdata[i])->op, op))
            g_ptr_array_add(kept, results->pdata[i]);
    return kept;
}

char *collection_kernel_key(const test_result *r)
{
    return g_strjoin("\n", r->op, r->kernel, NULL);
}

tally collection_tally(const GPtrArray *results)
{
    tally t = {0};
    for (size_t i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        result_count(&t.counts, r);
        if (r->status != STATUS_PASS || r->warned)
            continue;
        t.max_ulp = fmax(t.max_ulp, r->accuracy.max_ulp);
        t.bound_used = fmax(t.bound_used, r->accuracy.bound_used);
    }
    return t;
}
