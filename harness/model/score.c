#include "model/score.h"

#include <math.h>

#include "base/memory.h"

/* Tokens whose logits are held at once. */
enum { SLICE = 256 };

/* The log of the softmax's denominator. */
static double log_total(const float *logits, size_t vocab, size_t *best)
{
    *best = 0;
    for (size_t i = 1; i < vocab; i++)
        *best = logits[i] > logits[*best] ? i : *best;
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
    model_request request = {tokens, first, 0, MODEL_NOTHING};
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

double model_score_uncertainty(const model_score *score)
{
    double n = (double)score->count, mean = score->nll / n, variance = score->nll_squares / n - mean * mean;
    return n > 1 && variance > 0 ? sqrt(variance / (n - 1)) * exp(mean) : 0;
}
