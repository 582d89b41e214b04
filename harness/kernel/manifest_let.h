/* The section [let], which gives names to expressions. */
#pragma once

#include "kernel/manifest.h"

/* Writes out each name of [let], in parentheses, wherever an expression has it, and empties [let]. Call it once the
 * op and the tunables are known, and before any other expression is read. `let` may be NULL. */
bool manifest_expand_names(kernel *k, const ini_section *let, GError **error);
