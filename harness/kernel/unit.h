/* A source as one text for a compiler, with its includes expanded, and the way back to its files and lines. */
#pragma once

#include "kernel/recipe.h"

typedef struct {
    GString *text;
    GArray *origins; /* by line of the text */
    const kernel *kernel;
} unit;

/* Name the unit so to a compiler that takes a name. */
#define UNIT_NAME "assay-unit"

/* `macros` is whole lines, which go where the language allows them. They count as line `macros_line` of the
 * manifest. Without them the text is not for a compiler, and a portable source stays as it is. */
unit *unit_new(const kernel *k, size_t source, const char *macros, int macros_line);
void unit_free(unit *u);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(unit, unit_free)

/* Rewrites the places in a compiler's message from lines of the unit to lines of its files. A message that starts
 * with `name` loses that, once it has places of its own. */
void unit_translate(const unit *u, const char *name, GError **error);
