/* A starter for a composed op: a pass for each step, which runs the portable kernel of that step's op. */
#pragma once

#include "kernel/types.h"

/* An op's portable kernel in a language, or NULL. */
typedef const kernel *chain_finder(const op_def *op, const kernel_language *language);

/* The manifest's text, to lie in `folder`. `parts` gets the portable kernels, each once. */
char *chain_manifest(const op_def *op, const kernel_language *language, chain_finder *portable_of, const char *folder,
                     GPtrArray *parts, GError **error);

/* What the manifest calls the source of one of those. */
char *chain_source_name(const op_def *op, const kernel *part);
