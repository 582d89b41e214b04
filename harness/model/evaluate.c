#include "model/evaluate.h"

#include "model/finite.h"
#include "model/news.h"

enum { MOST_PARTS = 2 };

/* A request is cut where verifying starts. Returns the count of parts. */
static size_t cut(const model_setup *m, const model_request *request, model_request parts[MOST_PARTS])
{
    parts[0] = *request;
    if (m->verify_from <= request->pos || m->verify_from >= request->pos + request->n_tokens)
        return 1;
    size_t before = m->verify_from - request->pos;
    parts[0].n_tokens = before;
    parts[0].output = request->output == MODEL_ALL_LOGITS ? MODEL_ALL_LOGITS : MODEL_NOTHING;
    parts[1] = (model_request){.tokens = request->tokens ? request->tokens + before : NULL,
                               .n_tokens = request->n_tokens - before,
                               .pos = m->verify_from,
                               .output = request->output};
    return 2;
}

bool model_expect(model_setup *m, const model_request *request, GError **error)
{
    model_request parts[MOST_PARTS];
    for (size_t i = 0, count = cut(m, request, parts); i < count; i++)
        if (!model_plan_uses(m->plan, &parts[i], m->uses, error))
            return false;
    return true;
}

bool model_prepare(model_setup *m, const model_request *request, GError **error)
{
    model_request parts[MOST_PARTS];
    for (size_t i = 0, count = cut(m, request, parts); i < count; i++)
        if (!model_session_prepare(m->session, &parts[i], error))
            return false;
    return true;
}

static bool verifies(const model_setup *m, size_t pos)
{
    return m->options.verify && pos >= m->verify_from;
}

/* Each weight is searched once, until one has a flaw. */
static void search_weights(model_setup *m, const model_step *step)
{
    for (int o = 0; o < OP_MAX_OPERANDS && !m->bad_weight.name; o++)
        if (step->weights[o] && g_hash_table_add(m->searched_weights, (void *)step->weights[o]))
            finite_find_in_weight(step->weights[o], &m->bad_weight);
}

static bool watch(void *setup, const model_step *step, GError **error)
{
    model_setup *m = setup;
    news_of_host_work();
    if (m->options.dump && !model_dump(m->options.dump, step, error))
        return false;
    if (verifies(m, step->pass->pos)) {
        search_weights(m, step);
        if (!model_verify(&m->verifier, step, error))
            return false;
        news_of_fields(json_pack("{so}", "verify", model_verifier_json(&m->verifier)));
    }
    news_of_node(NULL);
    return true;
}

/* A user's argmax does not tell, so its logits are read back. */
static bool check_argmax(const model_setup *m, int32_t token, bool *finite, GError **error)
{
    if (m->checked_argmax) {
        *finite = token != -1;
        return true;
    }
    g_autofree float *logits = model_session_logits(m->session, error);
    *finite = logits && finite_floats(logits, m->file->config.vocab);
    return logits != NULL;
}

static bool check_logits(model_setup *m, const model_request *request, const void *result, GError **error)
{
    size_t vocab = m->file->config.vocab, end = request->pos + request->n_tokens;
    size_t first = request->output == MODEL_ALL_LOGITS ? request->pos : end - 1;
    for (size_t pos = first; request->output != MODEL_NOTHING && pos < end; pos++) {
        bool finite = true;
        if (request->output != MODEL_ARGMAX)
            finite = finite_floats((const float *)result + (pos - first) * vocab, vocab);
        else if (!check_argmax(m, *(const int32_t *)result, &finite, error))
            return false;
        m->not_finite = !finite;
        if (!finite)
            return fail(error, ERROR_WRONG, "the logits of token %zu are not finite", pos);
    }
    return true;
}

static bool evaluate_part(model_setup *m, const model_request *part, void *result, GError **error)
{
    news_of_request(part);
    model_session_watch(m->session, m->options.dump || verifies(m, part->pos) ? watch : NULL, m);
    gint64 start = g_get_monotonic_time();
    bool ok = model_session_eval(m->session, part, result, error) && check_logits(m, part, result, error);
    m->seconds += 1e-6 * (double)(g_get_monotonic_time() - start);
    model_setup_note_barriers(m);
    return ok;
}

bool model_evaluate(model_setup *m, const model_request *request, void *result, GError **error)
{
    model_request parts[MOST_PARTS];
    size_t stride = request->output == MODEL_ALL_LOGITS ? m->file->config.vocab * sizeof(float) : 0;
    for (size_t i = 0, count = cut(m, request, parts); i < count; i++)
        if (!evaluate_part(m, &parts[i], (char *)result + (parts[i].pos - request->pos) * stride, error))
            return false;
    return true;
}
