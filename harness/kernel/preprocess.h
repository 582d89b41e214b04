/* The system's C preprocessor, `cpp`, within limits of time, memory and output. */
#pragma once

#include "base/error.h"

/* The text without directives and macros, where each line keeps its number. It may have no comments and no includes.
 * The macros that `fixed` names keep their first definition, whatever follows.
 * A place in an error is LANGUAGE_SOURCE_NAME:LINE. */
char *preprocess(const char *original, const char *const *fixed, GError **error);

/* For a text that goes to a compiler with a preprocessor of its own, which would hang on it: fails with ERROR_INPUT
 * if its macros expand without end. All other faults are left to that compiler. */
bool preprocess_check_ends(const char *text, GError **error);
