/* C's expressions on 64-bit integers and doubles. docs/manifest.md lists the functions. */
#pragma once

#include <stdint.h>

#include "base/arithmetic.h"
#include "base/error.h"

typedef struct {
    /* Gives a name's value, or fails with a message that says which names there are. */
    bool (*lookup)(const void *context, const char *name, int64_t *value, GError **error);
    const void *context;
    /* Optional, and asked first: gives a name's value if it is a real number. Without it an expression is on
     * integers alone: it has no float literals, and no functions but cdiv, min and max. */
    bool (*lookup_real)(const void *context, const char *name, double *value);
} expr_scope;

/* A `lookup_real` that allows floats, and leaves every name to `lookup`. */
bool expr_no_real(const void *context, const char *name, double *value);

/* Fails with ERROR_INPUT on bad syntax, an unknown name, an overflow or a division by zero. As in C, the side
 * that &&, || or ?: passes over cannot fail in its arithmetic; its names are still looked up. */
bool expr_compute(const char *text, expr_scope scope, expr_value *value, GError **error);

/* The same, where the result must be a whole number. */
bool expr_eval(const char *text, expr_scope scope, int64_t *value, GError **error);

/* Checks syntax and names alone, and so calls `lookup` for every name in the text. */
bool expr_check(const char *text, expr_scope scope, GError **error);

/* The same, which also tells whether the result is a float. That does not depend on the names' values. */
bool expr_check_kind(const char *text, expr_scope scope, bool *is_real, GError **error);

/* Cuts at each `separator` outside parentheses and strips the parts. Blank text has no part. */
GStrv expr_split(const char *text, const char *separator);
