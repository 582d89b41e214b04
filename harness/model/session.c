#include "model/session.h"

#include "base/memory.h"
#include "model/executor.h"
#include "model/forward.h"
#include "model/resident.h"
#include "op/data.h"
#include "op/ops/rope.h"

enum { SPARE_BYTES = 256 };

/* There is a pass of one token for each output, and two batches: a long prompt takes full ones, and its end. */
enum { LATEST_BATCH = MODEL_OUTPUT_COUNT, OLDER_BATCH, PASS_COUNT };

typedef struct {
    graph *graph;
    recording *recording; /* NULL on the oracle */
} session_pass;

struct model_session {
    model_plan *plan;
    launcher *launcher;
    dev_device *device;
    uint64_t bytes_before; /* that the device held already */
    GPtrArray *spares;     /* as a recording needs them */
    /* Each RoPE's table for every position, which would take a token longer to make than to run. */
    float *angles[MODEL_MAX_ROPES];
    bool times;      /* only the time matters, so a request may start anywhere */
    size_t next_pos; /* the recurrent states hold all tokens before it */
    session_pass passes[PASS_COUNT];
    const graph *latest; /* that has run */
    model_watcher *watcher;
    void *watcher_context;
    uint64_t *replaced; /* for each of the plan's `replacements`, the nodes that it ran */
};

static float *make_angles(const model_rope *rope, size_t context, GError **error)
{
    g_autofree float *factors = g_new(float, rope->factors.rows * rope->factors.cols); /* NULL if there are none */
    model_tensor_read(&rope->factors, 0, rope->factors.rows, (uint8_t *)factors);
    const ref_rope_shape shape = {.n_tokens = context, .n_rot = rope->dims, .base = rope->base, .yarn = rope->yarn};
    float *angles = memory_new(shape.n_tokens, shape.n_rot * sizeof(float), "RoPE's table", error);
    if (angles)
        op_rope_table(&shape, factors, angles);
    return angles;
}

model_session *model_session_new(model_plan *plan, launcher *l, GError **error)
{
    if (!l != !plan->device)
        return fail_null(error, ERROR_INPUT, "a session needs the device that its plan was made for");
    g_autoptr(model_session) s = g_new(model_session, 1);
    *s = (model_session){.plan = plan,
                         .launcher = l,
                         .device = l ? launcher_device(l) : NULL,
                         .bytes_before = l ? dev_allocated(launcher_device(l)) : 0,
                         .spares = g_ptr_array_new_with_free_func((GDestroyNotify)dev_buffer_free),
                         .replaced = g_new0(uint64_t, plan->options.replacements->len)};
    if (!model_plan_fits(plan, s->bytes_before, error) ||
        !resident_load(s->device, plan->kept, plan->file->name, error))
        return NULL;
    for (int o = 0; s->device && o < OP_MAX_OPERANDS; o++) {
        g_ptr_array_add(s->spares, dev_buffer_new(s->device, SPARE_BYTES, DEV_MEMORY_LOCAL, error));
        if (!s->spares->pdata[o])
            return NULL;
    }
    for (size_t i = 0; i < plan->file->n_ropes; i++) {
        s->angles[i] = make_angles(&plan->file->ropes[i], plan->summary.context, error);
        if (!s->angles[i])
            return NULL;
    }
    return g_steal_pointer(&s);
}

static void clear_pass(session_pass *pass)
{
    g_clear_pointer(&pass->recording, recording_free);
    if (pass->graph)
        resident_unload(pass->graph->slots);
    g_clear_pointer(&pass->graph, graph_free);
}

void model_session_free(model_session *session)
{
    if (!session)
        return;
    for (size_t i = 0; i < PASS_COUNT; i++)
        clear_pass(&session->passes[i]);
    resident_unload(session->plan->kept);
    g_ptr_array_unref(session->spares);
    g_free(session->replaced);
    for (size_t i = 0; i < MODEL_MAX_ROPES; i++)
        g_free(session->angles[i]);
    g_free(session);
}

/* A new graph may need weights that no earlier one did. */
static bool build_pass(model_session *s, const model_request *batch, session_pass *pass, GError **error)
{
    pass->graph = forward_graph(s->plan, batch->n_tokens, batch->output, false, error);
    if (!pass->graph || !resident_load(s->device, s->plan->kept, s->plan->file->name, error) ||
        !resident_load(s->device, pass->graph->slots, "a batch's activations", error))
        return false;
    if (!s->device)
        return true;
    pass->recording = recording_new(s->launcher, s->spares, pass->graph, batch->pos, error);
    return pass->recording != NULL;
}

static bool serves(const session_pass *pass, const model_request *batch)
{
    return pass->graph && pass->graph->n_tokens == batch->n_tokens && pass->graph->output == batch->output;
}

static const session_pass *find_pass(model_session *s, const model_request *batch, GError **error)
{
    session_pass *pass = &s->passes[batch->n_tokens == 1 ? (size_t)batch->output : LATEST_BATCH];
    if (batch->n_tokens > 1 && !serves(pass, batch)) {
        session_pass older = s->passes[OLDER_BATCH];
        s->passes[OLDER_BATCH] = *pass;
        *pass = older;
    }
    if (serves(pass, batch))
        return pass;
    clear_pass(pass);
    if (build_pass(s, batch, pass, error))
        return pass;
    clear_pass(pass);
    return NULL;
}

/* The batch that starts `done` tokens into a request. */
static model_request batch_at(const model_session *s, const model_request *request, size_t done)
{
    size_t count = MIN(request->n_tokens - done, plan_batch(s->plan, request->output));
    bool gives = done + count == request->n_tokens || request->output == MODEL_ALL_LOGITS;
    return (model_request){.tokens = request->tokens ? request->tokens + done : NULL,
                           .n_tokens = count,
                           .pos = request->pos + done,
                           .output = gives ? request->output : MODEL_NOTHING};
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

/* A recurrent state cannot go back to an earlier position, but only start again. */
static bool advance_states(model_session *s, const model_request *batch, GError **error)
{
    if (!s->plan->states->len)
        return true;
    if (batch->pos && batch->pos != s->next_pos && !s->times)
        return fail(error, ERROR_INPUT, "the model's recurrent state is at position %zu, and cannot go on at %zu",
                    s->next_pos, batch->pos);
    s->next_pos = batch->pos + batch->n_tokens;
    return batch->pos || resident_clear_states(s->device, s->plan->states, error);
}

static bool run_batch(model_session *s, model_request batch, void *result, GArray *timings, GError **error)
{
    const session_pass *pass = find_pass(s, &batch, error);
    if (!pass || !advance_states(s, &batch, error))
        return false;
    executor_job job = {.graph = pass->graph,
                        .recording = pass->recording,
                        .request = batch,
                        .result = result,
                        .watcher = s->watcher,
                        .watcher_context = s->watcher_context,
                        .timings = timings};
    for (size_t i = 0; i < s->plan->file->n_ropes; i++)
        job.angles[i] = s->angles[i] + batch.pos * s->plan->file->ropes[i].dims;
    if (!executor_run(&job, error))
        return false;
    s->latest = pass->graph;
    const GPtrArray *replacements = s->plan->options.replacements;
    for (size_t i = 0; pass->recording && i < replacements->len; i++)
        for (size_t n = 0; n < pass->graph->nodes->len; n++)
            s->replaced[i] += pass->recording->nodes[n].kernel == replacements->pdata[i];
    return true;
}

bool model_session_eval(model_session *session, const model_request *request, void *result, GError **error)
{
    if (!check_request(session, request, error))
        return false;
    size_t stride = result && request->output == MODEL_ALL_LOGITS ? session->plan->file->config.vocab : 0;
    for (size_t done = 0; done < request->n_tokens;) {
        model_request batch = batch_at(session, request, done);
        if (!run_batch(session, batch, stride ? (float *)result + done * stride : result, NULL, error))
            return false;
        done += batch.n_tokens;
    }
    return true;
}

float *model_session_logits(const model_session *session, GError **error)
{
    graph_view logits = session->latest->logits;
    return (float *)resident_read(logits.tensor, logits.offset, graph_view_bytes(logits), error);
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
    if (!check_request(session, request, error) || !run_batch(session, *request, NULL, timings, error))
        return NULL;
    return g_steal_pointer(&timings);
}

bool model_session_fill(model_session *session, size_t depth, GError **error)
{
    const GPtrArray *kept = session->plan->kept;
    ref_type type = session->plan->summary.cache;
    if (!check_room(session, 0, depth, error))
        return false;
    session->times = true;
    uint64_t widest = 0;
    for (size_t i = 0; i < kept->len; i++)
        widest = MAX(widest, ((const graph_tensor *)kept->pdata[i])->cols);
    if (!depth || !widest)
        return true;
    g_autofree uint8_t *values = memory_new(round_up(ref_bytes(type, depth * widest), 4), 1, "a layer's cache", error);
    if (!values)
        return false;
    op_draw_fill((op_draw){.kind = OP_DRAW_UNIFORM, .a = -1, .b = 1}, type, depth * widest, &(rng){depth}, values);
    for (size_t i = 0; i < kept->len; i++) {
        const graph_tensor *cache = kept->pdata[i];
        uint64_t bytes = round_up(ref_bytes(type, depth * cache->cols), 4);
        if (cache->kind == TENSOR_CACHE && !resident_write(cache, values, bytes, error))
            return false;
    }
    return true;
}

uint64_t model_session_bytes(const model_session *session)
{
    if (session->device)
        return MAX(dev_allocated(session->device), session->bytes_before) - session->bytes_before;
    uint64_t bytes = resident_host_bytes(session->plan->kept);
    for (size_t i = 0; i < PASS_COUNT; i++)
        bytes += session->passes[i].graph ? resident_host_bytes(session->passes[i].graph->slots) : 0;
    return bytes;
}

uint64_t model_session_replaced(const model_session *session, const kernel *k)
{
    guint index = 0;
    bool found = g_ptr_array_find((GPtrArray *)session->plan->options.replacements, k, &index);
    return found ? session->replaced[index] : 0;
}

void model_session_watch(model_session *session, model_watcher *watcher, void *context)
{
    session->watcher = watcher;
    session->watcher_context = context;
}
