/* C's expressions on 64-bit integers, with cdiv(a, b), min(a, b) and max(a, b). */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    /* Gives a name's value, or fails with a message that says which names there are. */
    bool (*lookup)(const void *context, const char *name, int64_t *value, GError **error);
    const void *context;
    /* Optional, and asked first: gives a name's value if it is a real number. A real can only be compared. */
    bool (*lookup_real)(const void *context, const char *name, double *value);
} expr_scope;

/* Fails with ERROR_INPUT on bad syntax, an unknown name, an overflow or a division by zero. As in C, the side
 * that &&, || or ?: passes over cannot fail in its arithmetic; its names are still looked up. */
bool expr_eval(const char *text, expr_scope scope, int64_t *value, GError **error);

/* Checks syntax and names alone, and so calls `lookup` for every name in the text. */
bool expr_check(const char *text, expr_scope scope, GError **error);

/* Cuts at each `separator` outside parentheses and strips the parts. Blank text has no part. */
GStrv expr_split(const char *text, const char *separator);
