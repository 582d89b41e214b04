/* The names that a kernel's sources give to params, in any pass and under any #if. */
#pragma once

#include "kernel/types.h"

/* A set of interned words. */
GHashTable *member_names_read(const kernel *k);

/* Whether they have each word of a name such as src.shape[1]. */
bool member_names_cover(GHashTable *names, const char *name);
