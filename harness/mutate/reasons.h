/* Why certain mutants survive. docs/mutation.md has the format. */
#pragma once

#include "mutate/target.h"

typedef struct {
    mutant_fate fate; /* equivalent, unseen or unreached */
    char *text;
} mutate_reason;

typedef struct mutate_reasons mutate_reasons;

/* The built-in reasons, and those of the NULL-ended `paths`, which may be NULL. */
mutate_reasons *mutate_reasons_load(char **paths, GError **error);
void mutate_reasons_free(mutate_reasons *reasons);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mutate_reasons, mutate_reasons_free)

/* NULL if there is none. The built-in reasons hold for built-in kernels alone. */
const mutate_reason *mutate_reasons_find(const mutate_reasons *reasons, const kernel *k, const char *mutant_name);
