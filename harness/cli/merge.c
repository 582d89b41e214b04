#include "cli/gate.h"

static const GOptionEntry options[] = {CLI_GATE_OPTIONS, {0}};

static json_int_t number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static json_int_t shard_number(const json_t *document, const char *key)
{
    return number(json_object_get(document, "shard"), key);
}

static bool belongs(const json_t *shard, const char *path, const json_t *first, const char *first_path, GError **error)
{
    json_int_t index = shard_number(shard, "index"), count = shard_number(shard, "count");
    if (!g_str_equal(document_get_text(shard, "command"), "check") || index < 1 || index > count)
        return fail(error, ERROR_INPUT, "%s is not from `assay check --shard`", path);
    if (!json_is_true(json_object_get(shard, "complete")))
        return fail(error, ERROR_INPUT, "%s is from a run that was interrupted", path);
    const char *difference = number(shard, "seed") != number(first, "seed") ? "its seed differs"
                             : count != shard_number(first, "count")        ? "its count of shards differs"
                             : !json_equal(json_object_get(shard, "plan"), json_object_get(first, "plan"))
                                 ? "its options, kernels or drivers differ"
                                 : NULL;
    return !difference || fail(error, ERROR_INPUT, "%s is a foreign shard: %s from %s", path, difference, first_path);
}

/* The shards by their number, from 1. */
static GHashTable *read_shards(char **paths, GError **error)
{
    g_autoptr(GHashTable) shards = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref);
    const json_t *first = NULL;
    for (char **path = paths; *path; path++) {
        g_autoptr(json_t) shard = document_read(*path, error);
        first = first ? first : shard;
        if (!shard || !belongs(shard, *path, first, paths[0], error))
            return NULL;
        void *key = GSIZE_TO_POINTER(shard_number(shard, "index"));
        if (g_hash_table_contains(shards, key))
            return fail_null(error, ERROR_INPUT, "%s repeats shard %zu", *path, GPOINTER_TO_SIZE(key));
        g_hash_table_insert(shards, key, g_steal_pointer(&shard));
    }
    for (size_t i = 1; i <= (size_t)shard_number(first, "count"); i++)
        if (!g_hash_table_contains(shards, GSIZE_TO_POINTER(i)))
            return fail_null(error, ERROR_INPUT, "shard %zu/%zu is missing", i, (size_t)shard_number(first, "count"));
    return g_steal_pointer(&shards);
}

/* Shards take the tests in turn, so they give them back in turn. */
static json_t *interleave(GHashTable *shards, size_t tests, GError **error)
{
    size_t count = g_hash_table_size(shards);
    g_autoptr(json_t) results = json_array();
    for (size_t index = 0; index < tests; index++) {
        const json_t *shard = g_hash_table_lookup(shards, GSIZE_TO_POINTER(index % count + 1));
        json_t *result = json_array_get(json_object_get(shard, "results"), index / count);
        if (!result || number(result, "index") != (json_int_t)index)
            return fail_null(error, ERROR_INPUT, "shard %zu/%zu lacks the result of test %zu", index % count + 1, count,
                             index);
        json_array_append(results, result);
    }
    return g_steal_pointer(&results);
}

static cli_exit run(char **paths, GError **error)
{
    g_autoptr(check_baseline) baseline = cli_gate_open(error);
    g_autoptr(GHashTable) shards = baseline ? read_shards(paths, error) : NULL;
    if (!shards)
        return cli_error();
    g_autoptr(json_t) document = json_copy(g_hash_table_lookup(shards, GSIZE_TO_POINTER(1)));
    g_autoptr(json_t) results = interleave(shards, (size_t)number(document, "tests"), error);
    if (!results)
        return cli_error();
    json_object_del(document, "shard");
    json_object_set_new(document, "results", json_array());
    return cli_gate_close(baseline, document, document_results_of(results), error);
}

const cli_command cli_merge = {
    .name = "merge",
    .operands = "FILE...",
    .summary = "Join the shards of a check into one result",
    .example = "assay merge shard-*.json --baseline known.csv --junit out.xml --json all.json",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .run = run,
};
