/* Makes native code of a portable source. */
#pragma once

#include "kernel/types.h"

/* Native code for a portable source whose includes have been expanded. Lines keep their numbers: a line that is removed
 * stays empty, and one that is added starts with SOFT_NEWLINE (rewrite.h). */
char *portable_translate(const kernel *k, const char *text);

/* The whole kernel as one native source with its comments, for people to read. */
char *portable_native_source(const kernel *k);
