/* Faults written one by one, each a mistake that people make. docs/mutation.md has the format. */
#pragma once

#include "mutate/mutant.h"

typedef struct {
    mutant *mutant; /* take it with g_steal_pointer() */
    kernel *kernel;
    char *case_id; /* a costly case that shows it, or NULL if a plain check must */
} mutate_fault;

/* An array of mutate_fault, from a file, or the built-in catalogue for NULL. An edit that does not match its kernel in
 * exactly one place is ERROR_INPUT, with file and line. */
GArray *mutate_catalogue_load(const char *path, GError **error);

/* The lines of a file, or for NULL of the built-in one with that path in the checkout. */
GStrv mutate_read_lines(const char *path, const char *builtin, GError **error);
