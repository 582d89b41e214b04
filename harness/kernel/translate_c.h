/* The part of translating a portable source that only C-like languages need. */
#pragma once

#include "kernel/types.h"

/* The text has had its prelude's macros expanded. */
void translate_to_c(const kernel *k, char **text);
