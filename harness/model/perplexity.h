/* How well a model predicts a text, cut and scored as llama-perplexity does. */
#pragma once

#include "model/setup.h"

enum { PERPLEXITY_LEAST_CONTEXT = 4 };

typedef struct {
    model_setup_options model;
    const char *file; /* the text; "-" is standard input */
    size_t context;   /* tokens in a chunk */
    size_t chunks;    /* the most to score */
    bool no_oracle;
} perplexity_options;

bool model_perplexity(const perplexity_options *options, const reporter *out, GError **error);
