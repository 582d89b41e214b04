/* The text of a drafted manifest. */
#pragma once

#include "kernel/language.h"

typedef struct {
    const op_def *op; /* or NULL */
    const kernel_language *language;
    const shader_sketch *sketch;
    const char *source, *entry;
    const char *defines; /* those that the user gave; may be empty */
    bool preprocess;
} draft;

char *draft_text(const draft *d);
