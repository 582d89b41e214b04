#include "report/pairing.h"

/* What must agree, from the strictest. */
typedef enum { BY_DEVICE, BY_KERNEL, BY_CASE } closeness;

static char *key_of(const test_result *r, bool by_shape, closeness level)
{
    return g_strjoin("\n", r->op, by_shape && r->shape ? r->shape : r->case_id, level <= BY_KERNEL ? r->kernel : "",
                     level <= BY_DEVICE ? r->device : "", NULL);
}

static void find_cases_of_several_kernels(const GPtrArray *results, bool by_shape, GHashTable *found)
{
    g_autoptr(GHashTable) kernel_of = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        char *key = key_of(r, by_shape, BY_CASE);
        const char *name = r->kernel, *other = g_hash_table_lookup(kernel_of, key);
        if (other && !g_str_equal(other, name))
            g_hash_table_add(found, g_strdup(key));
        g_hash_table_insert(kernel_of, key, (void *)name);
    }
}

/* Takes out of `spare` the results that find a partner. Results with equal keys pair in their order. */
static void pair_up(GArray *pairs, GPtrArray *spare, bool by_shape, closeness level, GHashTable *barred)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < spare->len; i++) {
        g_autofree char *key = spare->pdata[i] ? key_of(spare->pdata[i], by_shape, level) : NULL;
        if (!key || g_hash_table_contains(barred, key))
            continue;
        GQueue *queue = g_hash_table_lookup(waiting, key);
        if (!queue) {
            queue = g_queue_new();
            g_hash_table_insert(waiting, g_steal_pointer(&key), queue);
        }
        g_queue_push_tail(queue, &spare->pdata[i]);
    }
    for (size_t i = 0; i < pairs->len; i++) {
        pairing *pair = &g_array_index(pairs, pairing, i);
        g_autofree char *key = pair->before ? NULL : key_of(pair->after, by_shape, level);
        GQueue *queue = key ? g_hash_table_lookup(waiting, key) : NULL;
        void **slot = queue ? g_queue_pop_head(queue) : NULL;
        if (slot)
            pair->before = g_steal_pointer(slot);
    }
}

GArray *pairing_find(const GPtrArray *before, const GPtrArray *after, bool by_shape)
{
    GArray *pairs = g_array_new(false, false, sizeof(pairing));
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    for (size_t i = 0; i < after->len; i++)
        g_array_append_vals(pairs, &(pairing){.after = after->pdata[i]}, 1);
    g_ptr_array_extend(spare, (GPtrArray *)before, NULL, NULL);

    g_autoptr(GHashTable) barred = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    find_cases_of_several_kernels(before, by_shape, barred);
    find_cases_of_several_kernels(after, by_shape, barred);
    for (closeness level = BY_DEVICE; level <= BY_CASE; level++)
        pair_up(pairs, spare, by_shape, level, barred);
    for (size_t i = 0; i < spare->len; i++)
        if (spare->pdata[i])
            g_array_append_vals(pairs, &(pairing){.before = spare->pdata[i]}, 1);
    return pairs;
}
