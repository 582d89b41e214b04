#include "model/perplexity.h"

#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "model/evaluate.h"
#include "model/news.h"
#include "model/supervisor.h"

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

static bool ask_oracle(model_session *oracle, const model_request *request, size_t vocab, float *truth, GError **error)
{
    news_of_host_work();
    if (!model_session_eval(oracle, request, truth, error))
        return false;
    return request->output == MODEL_NOTHING || finite_floats(truth, request->n_tokens * vocab) ||
           fail(error, ERROR_WRONG,
                "the oracle's logits are not finite, unlike the device's: --device cpu names the node");
}

bool model_score_chunk(model_setup *subject, model_session *oracle, const int32_t *tokens, size_t count,
                       model_score *score, GError **error)
{
    size_t vocab = subject->file->config.vocab, first = count / 2, room = MIN(count - first, SLICE) * vocab;
    g_autofree float *logits = memory_new(room, (oracle ? 2 : 1) * sizeof(float), "the logits", error);
    if (!logits)
        return false;
    float *truth = oracle ? logits + room : NULL;
    model_request request = {.tokens = tokens, .n_tokens = first, .output = MODEL_NOTHING};
    for (; request.pos < count - 1; request.output = MODEL_ALL_LOGITS) {
        if (!model_evaluate(subject, &request, logits, error) ||
            (oracle && !ask_oracle(oracle, &request, vocab, truth, error)))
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
    bool has_oracle;
    model_score score;
} scoring;

static void scoring_clear(scoring *s)
{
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
    s->tokens = tokenizer_encode(s->model.tokenizer, text, length - (length && text[length - 1] == '\n'),
                                 ENCODE_BOS | ENCODE_NO_SPECIAL);
    return true;
}

static bool plan(scoring *s, GError **error)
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
    s->has_oracle = m->info && !s->options->no_oracle;
    return model_expect(m, &first_half, error) && model_expect(m, &scored, error);
}

static bool score_chunks(scoring *s, model_session *oracle, GError **error)
{
    model_setup *m = &s->model;
    g_autoptr(GArray) start = tokenizer_encode(m->tokenizer, "", 0, ENCODE_BOS);
    for (size_t chunk = 0; chunk < s->chunks; chunk++) {
        int32_t *tokens = &g_array_index(s->tokens, int32_t, chunk * s->context);
        if (start->len)
            tokens[0] = g_array_index(start, int32_t, 0);
        if (!model_score_chunk(m, oracle, tokens, s->context, &s->score, error))
            return false;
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
    if (!s->has_oracle)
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

static bool score_text(void *context, json_t *fields, GError **error)
{
    scoring *s = context;
    const model_setup *m = &s->model;
    g_autoptr(model_plan) oracle_plan = NULL;
    g_autoptr(model_session) oracle = NULL;
    if (s->has_oracle) {
        news_of_host_work();
        const model_options exact = {.quantize = m->options.quantize, .context = s->context, .batch = m->options.batch};
        oracle_plan = model_plan_new(m->file, NULL, &exact, error);
        oracle = oracle_plan ? model_session_new(oracle_plan, NULL, error) : NULL;
        if (!oracle)
            return false;
    }
    if (!score_chunks(s, oracle, error))
        return false;
    json_object_update_new(fields, report_score(s));
    return true;
}

bool model_perplexity(const perplexity_options *options, const reporter *out, GError **error)
{
    g_auto(scoring) s = {.options = options};
    g_autoptr(json_t) fields = json_object();
    model_outcome outcome = {.fields = fields};
    if (model_setup_open(&s.model, &options->model, out, error) && read_text(&s, error) && plan(&s, error))
        model_supervise(&s.model, &(model_job){.context = &s, .work = score_text}, &outcome, error);
    return model_conclude(&s.model, "perplexity", 0, &outcome, error);
}
