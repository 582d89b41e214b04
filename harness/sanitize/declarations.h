/* The variables that the functions of an OpenCL source declare with no value. Oclgrind zeroes them, so to learn whether
 * a kernel reads one before it writes it, the source is made to fill them with something else. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name; /* interned */
    unsigned line;
    size_t end;     /* of its statement, in the text */
    unsigned bytes; /* what a __local argument points to; else 0 */
} declaration;

/* An array of declaration. It lacks pointers, and those that a macro spells. */
GArray *declarations_find(const char *text);

/* Adds a __local argument of a kernel, unless a macro spells the kernel's name. */
void declarations_add_argument(GArray *found, const char *text, const char *entry, const char *name, unsigned bytes);

/* The text, with the first `count` of them filled with a byte. */
char *declarations_fill(const char *text, const GArray *found, size_t count, unsigned byte);

/* The place just inside the brace that opens a function, or 0. */
size_t declarations_body(const char *text, const char *function);
