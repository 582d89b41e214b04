#include "report/grouping.h"

static void group_free(group *g)
{
    g_ptr_array_unref(g->items);
    g_free(g->key);
    g_free(g);
}

grouping grouping_new(void)
{
    return (grouping){.groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free),
                      .by_key = g_hash_table_new(g_str_hash, g_str_equal)};
}

void grouping_clear(grouping *g)
{
    g_hash_table_unref(g->by_key);
    g_ptr_array_unref(g->groups);
}

const group *grouping_add(grouping *g, char *key, const void *item)
{
    group *found = g_hash_table_lookup(g->by_key, key);
    if (!found) {
        found = g_new(group, 1);
        *found = (group){.key = g_strdup(key), .index = g->groups->len, .items = g_ptr_array_new()};
        g_ptr_array_add(g->groups, found);
        g_hash_table_insert(g->by_key, found->key, found);
    }
    g_ptr_array_add(found->items, (void *)item);
    g_free(key);
    return found;
}
