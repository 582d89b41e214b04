#include "check/merge.h"

static const char *difference(const result_document *a, const result_document *b)
{
    if (a->seed != b->seed)
        return "its seed differs";
    if (a->shard.count != b->shard.count)
        return "its count of shards differs";
    if (g_strcmp0(a->plan, b->plan) != 0)
        return "its options, kernels or drivers differ";
    bool comparable = a->cases_digest && b->cases_digest;
    return comparable && !g_str_equal(a->cases_digest, b->cases_digest) ? "its cases differ" : NULL;
}

static bool belongs(const result_document *d, const char *path, const result_document *first, const char *first_path,
                    GError **error)
{
    if (!g_str_equal(d->command, "check") || d->shard.index < 1 || d->shard.index > d->shard.count)
        return fail(error, ERROR_INPUT, "%s is not from `assay check --shard`", path);
    if (!d->complete)
        return fail(error, ERROR_INPUT, "%s is from a run that was interrupted", path);
    return !difference(d, first) ||
           fail(error, ERROR_INPUT, "%s is a foreign shard: %s from %s", path, difference(d, first), first_path);
}

static result_document *shard_at(GHashTable *shards, size_t index)
{
    return g_hash_table_lookup(shards, GSIZE_TO_POINTER(index));
}

/* The shards by their number, from 1. */
static GHashTable *read_shards(char **paths, GError **error)
{
    g_autoptr(GHashTable) shards = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)document_free);
    const result_document *first = NULL;
    for (char **path = paths; *path; path++) {
        g_autoptr(result_document) d = document_read(*path, error);
        first = first ? first : d;
        if (!d || !belongs(d, *path, first, paths[0], error))
            return NULL;
        size_t index = d->shard.index;
        if (shard_at(shards, index))
            return fail_null(error, ERROR_INPUT, "%s repeats shard %zu", *path, index);
        g_hash_table_insert(shards, GSIZE_TO_POINTER(index), g_steal_pointer(&d));
    }
    for (size_t index = 1; first && index <= first->shard.count; index++)
        if (!shard_at(shards, index))
            return fail_null(error, ERROR_INPUT, "shard %zu/%zu is missing", index, first->shard.count);
    return g_steal_pointer(&shards);
}

/* Shards take the tests in turn, so they give them back in turn. */
static GPtrArray *interleave(GHashTable *shards, GError **error)
{
    size_t count = g_hash_table_size(shards);
    g_autoptr(GPtrArray) results = result_array_new();
    for (size_t index = 0; index < shard_at(shards, 1)->tests; index++) {
        const GPtrArray *own = shard_at(shards, index % count + 1)->results;
        test_result *r = index / count < own->len ? own->pdata[index / count] : NULL;
        if (!r || r->index != index)
            return fail_null(error, ERROR_INPUT, "shard %zu/%zu lacks the result of test %zu", index % count + 1, count,
                             index);
        g_ptr_array_add(results, result_ref(r));
    }
    return g_steal_pointer(&results);
}

bool check_merge(char **paths, const conclusion_options *options, const reporter *out, result_counts *counts,
                 GError **error)
{
    g_autoptr(check_baseline) baseline = conclusion_prepare(options, out, error);
    g_autoptr(GHashTable) shards = baseline ? read_shards(paths, error) : NULL;
    g_autoptr(GPtrArray) results = shards ? interleave(shards, error) : NULL;
    if (!results)
        return false;
    for (guint i = 0; options->baseline && i < results->len; i++) {
        const test_result *r = results->pdata[i];
        if (!check_baseline_tell_apart(baseline, r, r->kernel_hash, error))
            return false;
    }
    result_document *whole = shard_at(shards, 1);
    whole->shard = (document_shard){0};
    return conclusion_write(options, baseline, whole, result_stream_of(results), out, counts, error);
}
