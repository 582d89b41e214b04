/* The variables that the functions of an OpenCL source declare with no value. Oclgrind zeroes them, so to learn whether
 * a kernel reads one before it writes it, the source is made to fill them with something else. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name; /* interned */
    unsigned line;
    size_t end; /* of its statement, in the text */
} declaration;

/* An array of declaration. It lacks pointers, and those that a macro spells. */
GArray *declarations_find(const char *text);

/* The text, with the first `count` of them filled with a byte. */
char *declarations_fill(const char *text, size_t count, unsigned byte);
