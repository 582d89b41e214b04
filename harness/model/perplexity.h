/* How well a model predicts a text, cut and scored as llama-perplexity does, and how closely a device follows
 * the oracle. */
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

/* Start from {0}. */
typedef struct {
    size_t count;            /* of tokens scored */
    double nll, nll_squares; /* sums of their negative log likelihoods */
    double oracle_nll;       /* this and the rest only beside an oracle */
    double kl, kl_max;       /* of the subject's distribution from the oracle's, in nats: the sum and the largest */
    size_t agreed;           /* tokens for which both have the same likeliest one */
} model_score;

/* Runs a chunk from position 0, and scores the predictions made from its second half. `oracle` may be NULL. */
bool model_score_chunk(model_setup *subject, model_session *oracle, const int32_t *tokens, size_t count,
                       model_score *score, GError **error);

double model_score_perplexity(const model_score *score);
