/* A source as one text for a compiler, with its prelude and includes, and the way back to its files and lines. */
#pragma once

#include "kernel/manifest.h"

/* `macros` is whole lines, which go where the language allows them. Without them the text is not for a compiler, and a
 * portable source stays as it is. */
char *expanded_text(const kernel *k, size_t source, const char *macros);

/* Fails, with the file and line, if the source's includes expand without end. */
bool expanded_check(const kernel *k, size_t source, GError **error);

/* Rewrites the places in a compiler's message from lines of a pass's text to lines of its files. A message that starts
 * with the source's path loses that, once it has places of its own. */
void expanded_locate_error(const kernel *k, const pass *p, const char *macros, GError **error);
