/* Generates text, with the sampling and the output of karpathy/llama2.c. */
#pragma once

#include "model/setup.h"

typedef struct {
    model_setup_options model;
    const char *prompt; /* optional */
    size_t steps;       /* positions to run, the prompt's too; 0: the whole context */
    double temperature; /* 0: greedy */
    double top_p;
    uint64_t seed; /* 0: a new one, which is noted */
} generate_options;

/* The text is reported piece by piece, as it comes. */
bool model_generate(const generate_options *options, const reporter *out, GError **error);
