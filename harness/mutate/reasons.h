/* Why certain mutants survive. docs/mutation.md has the format. */
#pragma once

#include "kernel/kernel.h"

typedef enum {
    FATE_CAUGHT,
    FATE_EQUIVALENT,
    FATE_UNSEEN,
    FATE_UNREACHED,
    FATE_SURVIVED,
    FATE_INVALID,
    FATE_SKIPPED,
    FATE_COUNT,
} mutant_fate;
extern const char *const fate_names[];

typedef struct {
    mutant_fate fate; /* equivalent, unseen or unreached */
    char *text;
    GStrv kernels;      /* patterns for OP/NAME */
    GPtrArray *mutants; /* their names */
    bool builtin;       /* it then holds for built-in kernels alone */
} mutate_reason;

/* An array of mutate_reason: those of the NULL-ended `paths`, which may be NULL, and the built-in ones. */
GPtrArray *mutate_reasons_load(char **paths, GError **error);

/* NULL if there is none. */
const mutate_reason *mutate_reasons_find(const GPtrArray *reasons, const kernel *k, const char *mutant_name);
