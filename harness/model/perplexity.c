#include "model/perplexity.h"

#include <math.h>

#include "base/file.h"
#include "model/outcome.h"
#include "model/score.h"

typedef struct {
    const perplexity_options *options;
    model_setup model;
    size_t context, chunks;
    GArray *tokens;
    model_plan *oracle_plan;
    model_session *oracle;
    model_score score;
} scoring;

static void scoring_clear(scoring *s)
{
    model_session_free(s->oracle);
    model_plan_free(s->oracle_plan);
    g_clear_pointer(&s->tokens, g_array_unref);
    model_setup_clear(&s->model);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoring, scoring_clear)

/* Without the newline that ends the file. */
static bool read_text(scoring *s, GError **error)
{
    size_t length = 0;
    g_autofree char *text = file_read_input(s->options->file, &length, error);
    if (!text || !tokenizer_can_encode(length, error))
        return false;
    s->tokens = tokenizer_encode(s->model.tokenizer, text, length - (length && text[length - 1] == '\n'), true);
    return true;
}

static bool load(scoring *s, GError **error)
{
    model_setup *m = &s->model;
    if (!model_setup_plan(m, s->options->context, s->options->context / 2, error))
        return false;
    size_t context = model_plan_summary(m->plan)->context, half = context / 2;
    if (context < PERPLEXITY_LEAST_CONTEXT)
        return fail(error, ERROR_INPUT, "a context of %zu tokens is too short to score", context);
    if (s->tokens->len < context)
        return fail(error, ERROR_INPUT, "%s has %u tokens, and a chunk takes %zu: give a longer text or a smaller -c",
                    s->options->file, s->tokens->len, context);
    s->context = context;
    s->chunks = MIN(s->options->chunks, s->tokens->len / s->context);
    const model_request first_half = {.n_tokens = half, .output = MODEL_NOTHING};
    const model_request scored = {.n_tokens = context - 1 - half, .pos = half, .output = MODEL_ALL_LOGITS};
    if (!model_plan_uses(m->plan, &first_half, m->uses, error) || !model_plan_uses(m->plan, &scored, m->uses, error) ||
        !model_setup_load(m, error))
        return false;
    if (s->options->no_oracle || !m->info)
        return true;
    size_t batch = MIN(m->options.batch ? m->options.batch : MODEL_BATCH, s->options->context / 2);
    const model_options exact = {.quantize = m->options.quantize, .context = context, .batch = batch};
    s->oracle_plan = model_plan_new(m->file, NULL, &exact, error);
    s->oracle = s->oracle_plan ? model_session_new(s->oracle_plan, NULL, error) : NULL;
    return s->oracle;
}

static bool score_chunks(scoring *s, GError **error)
{
    const model_setup *m = &s->model;
    g_autoptr(GArray) start = tokenizer_encode(m->tokenizer, "", 0, true);
    for (size_t chunk = 0; chunk < s->chunks; chunk++) {
        int32_t *tokens = &g_array_index(s->tokens, int32_t, chunk * s->context);
        tokens[0] = start->len ? g_array_index(start, int32_t, 0) : tokens[0];
        if (!model_score_chunk(m->session, s->oracle, m->file->config.vocab, tokens, s->context, &s->score, error))
            return false;
        if (isnan(s->score.nll))
            return fail(error, ERROR_WRONG,
                        "chunk %zu gives logits that are not finite: --verify finds where they arise", chunk + 1);
        report(m->out, REPORT_PROGRESS, "chunk %zu of %zu: %.4f", chunk + 1, s->chunks,
               model_score_perplexity(&s->score));
    }
    return true;
}

/* Returns the same figures for the document. */
static json_t *report_score(const scoring *s)
{
    const model_score *score = &s->score;
    double perplexity = model_score_perplexity(score), spread = model_score_uncertainty(score);
    report(s->model.out, REPORT_RESULTS, "perplexity       %.4f +- %.4f (%zu tokens scored, in %zu chunks of %zu)\n",
           perplexity, spread, score->count, s->chunks, s->context);
    json_t *figures =
        json_pack("{so so sI sI}", "perplexity", json_of_real(perplexity), "perplexity_error", json_of_real(spread),
                  "scored_tokens", (json_int_t)score->count, "chunks", (json_int_t)s->chunks);
    if (!s->oracle)
        return figures;
    double n = (double)score->count, truth = exp(score->oracle_nll / n), agreement = (double)score->agreed / n;
    report(s->model.out, REPORT_RESULTS,
           "the oracle's     %.4f\nKL divergence    %.3g (at most %.3g)\ntop-1 agreement  %.2f%%\n", truth,
           score->kl / n, score->kl_max, 100 * agreement);
    json_object_update_new(figures, json_pack("{so so so so}", "oracle_perplexity", json_of_real(truth),
                                              "kl_divergence", json_of_real(score->kl / n), "kl_divergence_max",
                                              json_of_real(score->kl_max), "top1_agreement", json_of_real(agreement)));
    return figures;
}

bool model_perplexity(const perplexity_options *options, const reporter *out, GError **error)
{
    g_auto(scoring) s = {.options = options};
    bool ready = model_setup_open(&s.model, &options->model, out, error) && read_text(&s, error) && load(&s, error);
    json_t *figures = ready && score_chunks(&s, error) ? report_score(&s) : NULL;
    return model_conclude(&s.model, "perplexity", 0, figures, error);
}
