/* Gathers items under keys. Both the groups and their items stay in the order in which they came. */
#pragma once

#include <glib.h>

typedef struct {
    char *key;
    size_t index;     /* among the groups */
    GPtrArray *items; /* which it does not own */
} group;

typedef struct {
    GPtrArray *groups;
    GHashTable *by_key;
} grouping;

grouping grouping_new(void);
void grouping_clear(grouping *g);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grouping, grouping_clear)

/* Frees the key, and returns the item's group. */
const group *grouping_add(grouping *g, char *key, const void *item);
