/* Drafts a manifest from what a shader declares. What cannot be guessed safely is marked with MANIFEST_GAP. */
#pragma once

#include "op/op.h"

typedef struct {
    const char *shader;
    const op_def *op;   /* NULL to guess it from the shader's name */
    const char *entry;  /* NULL for `main`, or else the first */
    char **defines;     /* items of `defines`, or NULL */
    const char *output; /* a folder, or a file that ends in .ini */
} draft_options;

/* Returns the new file's path, and counts its gaps. It overwrites nothing. */
char *kernel_write_draft(const draft_options *options, size_t *n_gaps, GError **error);
