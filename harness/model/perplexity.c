#include "model/perplexity.h"

#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "model/outcome.h"

/* Tokens whose logits are held at once. */
enum { SLICE = 256 };

/* The log of the softmax's denominator. */
static double log_total(const float *logits, size_t vocab, size_t *best)
{
    *best = 0;
    for (size_t i = 1; i < vocab; i++)
        if (logits[i] > logits[*best])
            *best = i;
    double sum = 0;
    for (size_t i = 0; i < vocab; i++)
        sum += exp((double)logits[i] - logits[*best]);
    return logits[*best] + log(sum);
}

static void score_token(const float *logits, const float *truth, size_t vocab, int32_t next, model_score *score)
{
    size_t best, true_best;
    double total = log_total(logits, vocab, &best), nll = total - logits[next];
    score->count++;
    score->nll += nll;
    score->nll_squares += nll * nll;
    if (!truth)
        return;
    double true_total = log_total(truth, vocab, &true_best), kl = 0;
    for (size_t i = 0; i < vocab; i++) {
        double log_p = truth[i] - true_total;
        kl += exp(log_p) * (log_p - (logits[i] - total));
    }
    score->oracle_nll += true_total - truth[next];
    score->kl += kl;
    score->kl_max = MAX(score->kl_max, kl);
    score->agreed += best == true_best;
}

bool model_score_chunk(model_session *subject, model_session *oracle, size_t vocab, const int32_t *tokens, size_t count,
                       model_score *score, GError **error)
{
    size_t first = count / 2, room = MIN(count - first, SLICE) * vocab;
    g_autofree float *logits = memory_new(room, (oracle ? 2 : 1) * sizeof(float), "the logits", error);
    if (!logits)
        return false;
    float *truth = oracle ? logits + room : NULL;
    model_request request = {.tokens = tokens, .n_tokens = first, .output = MODEL_NOTHING};
    for (; request.pos < count - 1; request.output = MODEL_ALL_LOGITS) {
        if (!model_session_eval(subject, &request, logits, error) ||
            (oracle && !model_session_eval(oracle, &request, truth, error)))
            return false;
        for (size_t t = 0; request.output == MODEL_ALL_LOGITS && t < request.n_tokens; t++)
            score_token(logits + t * vocab, truth ? truth + t * vocab : NULL, vocab, request.tokens[t + 1], score);
        request.pos += request.n_tokens;
        request.tokens += request.n_tokens;
        request.n_tokens = MIN(count - 1 - request.pos, SLICE);
    }
    return true;
}

double model_score_perplexity(const model_score *score)
{
    return exp(score->nll / (double)score->count);
}

static double standard_error(const model_score *score)
{
    double n = (double)score->count, mean = score->nll / n, variance = score->nll_squares / n - mean * mean;
    return n > 1 && variance > 0 ? sqrt(variance / (n - 1)) * exp(mean) : 0;
}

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
    const model_options exact = {.quantize = m->options.quantize, .context = context, .batch = m->options.batch};
    s->oracle_plan = model_plan_new(m->file, NULL, &exact, error);
    s->oracle = s->oracle_plan ? model_session_new(s->oracle_plan, NULL, error) : NULL;
    return s->oracle != NULL;
}

static bool score_chunks(scoring *s, GError **error)
{
    const model_setup *m = &s->model;
    g_autoptr(GArray) start = tokenizer_encode(m->tokenizer, "", 0, true);
    for (size_t chunk = 0; chunk < s->chunks; chunk++) {
        int32_t *tokens = &g_array_index(s->tokens, int32_t, chunk * s->context);
        if (start->len)
            tokens[0] = g_array_index(start, int32_t, 0);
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
    double perplexity = model_score_perplexity(score), spread = standard_error(score);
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

static json_t *score_text(scoring *s, const reporter *out, GError **error)
{
    if (!model_setup_open(&s->model, &s->options->model, out, error) || !read_text(s, error) || !load(s, error) ||
        !score_chunks(s, error))
        return NULL;
    return report_score(s);
}

bool model_perplexity(const perplexity_options *options, const reporter *out, GError **error)
{
    g_auto(scoring) s = {.options = options};
    json_t *figures = score_text(&s, out, error);
    return model_conclude(&s.model, "perplexity", 0, figures, error);
}
