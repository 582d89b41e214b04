#include <string.h>

#include "base/memory.h"
#include "model/executor.h"
#include "op/data.h"
#include "op/ops/rope.h"

/* A long prompt takes two kinds of batch: full ones, and its end. */
enum { BATCH_PASSES = 2 };

typedef struct {
    graph *graph;
    void *prepared;
} session_pass;

typedef struct {
    model_watcher *function;
    void *context;
} session_watcher;

struct model_session {
    model_plan *plan;
    const executor *executor;
    void *store;
    float *angles; /* RoPE's table for every position, which would take a token longer to make than to run */
    session_pass single[MODEL_OUTPUT_COUNT], batched[BATCH_PASSES]; /* the latter from the latest used */
    GArray *watchers;
    GHashTable *replaced;
};

void executor_operands_clear(executor_operands *operands)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        g_free(operands->outputs[o]);
        g_free(operands->owned[o]);
    }
}

static float *make_angles(const model_plan *plan, GError **error)
{
    const model_config *c = &plan->file->config;
    const model_tensor *stored = &plan->file->rope_factors;
    float *angles = memory_new(plan->summary.context, c->rope_dims * sizeof(float), "RoPE's table", error);
    g_autofree float *factors = stored->rows ? g_new(float, stored->cols) : NULL;
    if (factors)
        weight_read(&(model_weight){REF_F32, stored->cols, false, 1, &(weight_part){stored, 0, 1}}, 0, 1,
                    (uint8_t *)factors);
    if (angles)
        op_rope_table(&(ref_rope_shape){.n_tokens = plan->summary.context, .n_rot = c->rope_dims, .base = c->rope_base},
                      factors, angles);
    return angles;
}

model_session *model_session_new(model_plan *plan, launcher *l, GError **error)
{
    if (!l != !plan->device)
        return fail_null(error, ERROR_INPUT, "a session needs the device that its plan was made for");
    g_autoptr(model_session) s = g_new(model_session, 1);
    *s = (model_session){plan, l ? &executor_device : &executor_oracle,
                         .watchers = g_array_new(false, false, sizeof(session_watcher)),
                         .replaced = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    const GPtrArray *replacements = plan->options.replacements;
    for (size_t i = 0; replacements && i < replacements->len; i++)
        g_hash_table_insert(s->replaced, replacements->pdata[i], g_new0(uint64_t, 1));
    s->store = s->executor->open(plan, l, error);
    s->angles = s->store ? make_angles(plan, error) : NULL;
    return s->angles ? g_steal_pointer(&s) : NULL;
}

static void clear_pass(const model_session *s, session_pass *pass)
{
    s->executor->release(pass->prepared);
    graph_free(pass->graph);
    *pass = (session_pass){0};
}

void model_session_free(model_session *session)
{
    if (!session)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(session->single); i++)
        clear_pass(session, &session->single[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(session->batched); i++)
        clear_pass(session, &session->batched[i]);
    session->executor->close(session->store);
    g_array_unref(session->watchers);
    g_hash_table_unref(session->replaced);
    g_free(session->angles);
    g_free(session);
}

static bool serves(const session_pass *pass, const model_request *batch)
{
    return pass->prepared && pass->graph->n_tokens == batch->n_tokens && pass->graph->output == batch->output;
}

static void *find_pass(model_session *s, const model_request *batch, GError **error)
{
    session_pass *pass = batch->n_tokens == 1 ? &s->single[batch->output] : &s->batched[0];
    if (batch->n_tokens > 1 && !serves(pass, batch)) {
        session_pass older = s->batched[1];
        s->batched[1] = s->batched[0];
        s->batched[0] = older;
    }
    if (!serves(pass, batch)) {
        clear_pass(s, pass);
        pass->graph = graph_new(s->plan, batch->n_tokens, batch->output, false, error);
        pass->prepared = pass->graph ? s->executor->prepare(s->store, pass->graph, batch->pos, error) : NULL;
    }
    return pass->prepared;
}

/* The batch that starts `done` tokens into a request. */
static model_request batch_at(const model_session *s, const model_request *request, size_t done)
{
    size_t count = MIN(request->n_tokens - done, plan_batch(s->plan, request->output));
    bool gives = done + count == request->n_tokens || request->output == MODEL_ALL_LOGITS;
    return (model_request){request->tokens ? request->tokens + done : NULL, count, request->pos + done,
                           gives ? request->output : MODEL_NOTHING};
}

static bool check_room(const model_session *s, size_t pos, size_t count, GError **error)
{
    size_t context = s->plan->summary.context;
    return (pos <= context && count <= context - pos) ||
           fail(error, ERROR_INPUT, "%zu tokens from position %zu are past the context of %zu", count, pos, context);
}

static bool check_request(const model_session *s, const model_request *request, GError **error)
{
    size_t vocab = s->plan->file->config.vocab;
    if (!request->n_tokens || !request->tokens)
        return fail(error, ERROR_INPUT, "there is no token to run");
    for (size_t t = 0; t < request->n_tokens; t++)
        if (request->tokens[t] < 0 || (size_t)request->tokens[t] >= vocab)
            return fail(error, ERROR_INPUT, "token %d is outside the vocabulary of %zu", request->tokens[t], vocab);
    return check_room(s, request->pos, request->n_tokens, error);
}

static bool show_watchers(void *session, const model_step *step, GError **error)
{
    const GArray *watchers = ((const model_session *)session)->watchers;
    for (size_t i = 0; i < watchers->len; i++) {
        session_watcher watcher = g_array_index(watchers, session_watcher, i);
        if (!watcher.function(watcher.context, step, error))
            return false;
    }
    return true;
}

static bool run_batch(model_session *s, executor_job job, GError **error)
{
    job.angles = s->angles + job.request.pos * s->plan->file->config.rope_dims;
    job.watcher = s->watchers->len ? show_watchers : NULL;
    job.watcher_context = s;
    job.replaced = g_hash_table_size(s->replaced) ? s->replaced : NULL;
    void *pass = find_pass(s, &job.request, error);
    return pass && s->executor->run(pass, &job, error);
}

bool model_session_eval(model_session *session, const model_request *request, void *result, GError **error)
{
    if (!check_request(session, request, error))
        return false;
    size_t stride = result && request->output == MODEL_ALL_LOGITS ? session->plan->file->config.vocab : 0;
    for (size_t done = 0; done < request->n_tokens;) {
        model_request batch = batch_at(session, request, done);
        if (!run_batch(session, (executor_job){batch, .result = stride ? (float *)result + done * stride : result},
                       error))
            return false;
        done += batch.n_tokens;
    }
    return true;
}

bool model_session_prepare(model_session *session, const model_request *request, GError **error)
{
    if (!check_room(session, request->pos, request->n_tokens, error))
        return false;
    for (size_t done = 0; done < request->n_tokens;) {
        model_request batch = batch_at(session, request, done);
        if (!find_pass(session, &batch, error))
            return false;
        done += batch.n_tokens;
    }
    return true;
}

GArray *model_session_profile(model_session *session, const model_request *request, GError **error)
{
    size_t batch = plan_batch(session->plan, request->output);
    if (request->n_tokens > batch)
        return fail_null(error, ERROR_INPUT, "a profile takes at most one batch, of %zu tokens", batch);
    g_autoptr(GArray) timings = g_array_new(false, false, sizeof(model_timing));
    bool ok = check_request(session, request, error) &&
              run_batch(session, (executor_job){*request, .timings = timings}, error);
    return ok ? g_steal_pointer(&timings) : NULL;
}

bool model_session_fill(model_session *session, size_t depth, GError **error)
{
    const model_config *c = &session->plan->file->config;
    ref_type type = session->plan->summary.cache;
    if (!check_room(session, 0, depth, error))
        return false;
    uint64_t count = depth * c->n_kv_heads * c->head_dim, bytes = round_up(ref_bytes(type, count), 4);
    if (!count)
        return true;
    g_autofree uint8_t *values = memory_new(bytes, 1, "a layer's cache", error);
    if (!values)
        return false;
    op_draw_fill((op_draw){OP_DRAW_UNIFORM, -1, 1}, type, count, &(rng){depth}, values);
    for (size_t slot = 0; slot < 2 * c->n_layers; slot++)
        if (!session->executor->write_cache(session->store, slot, values, bytes, error))
            return false;
    return true;
}

uint64_t model_session_bytes(const model_session *session)
{
    return session->executor->bytes(session->store);
}

uint64_t model_session_replaced(const model_session *session, const kernel *k)
{
    const uint64_t *count = g_hash_table_lookup(session->replaced, k);
    return count ? *count : 0;
}

void model_session_watch(model_session *session, model_watcher *watcher, void *context)
{
    g_array_append_vals(session->watchers, &(session_watcher){watcher, context}, 1);
}
