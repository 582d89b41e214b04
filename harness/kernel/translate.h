/* Makes native code of a portable source. */
#pragma once

#include "kernel/edit.h"

/* For a source whose includes have been expanded. Each line keeps its number. */
char *translate_for_compiler(const kernel *k, const char *text);

/* The whole kernel as one source, with its comments. */
char *translate_for_reader(const kernel *k);

/* The step that follows the expansion of macros, for a C-like language. */
void translate_to_c(editor *e, const kernel *k);
