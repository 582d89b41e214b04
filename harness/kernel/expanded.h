/* A source as one text for a compiler, with its includes expanded, and the way back to its files and lines. */
#pragma once

#include "kernel/types.h"

typedef struct {
    GString *text;
    GArray *origins; /* by line of the text */
    const kernel *kernel;
} expanded_source;

/* `macros` is whole lines, which go where the language allows them. They count as line `macros_line` of the
 * manifest. Without them the text is not for a compiler, and a portable source stays as it is. */
expanded_source *expanded_new(const kernel *k, size_t source, const char *macros, int macros_line);
void expanded_free(expanded_source *whole);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(expanded_source, expanded_free)

/* Rewrites the places in a compiler's message from lines of the text to lines of its files. A message that starts
 * with `name` loses that, once it has places of its own. */
void expanded_locate_error(const expanded_source *whole, const char *name, GError **error);
