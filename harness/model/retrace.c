#include "model/retrace.h"

#include <inttypes.h>

#include "base/memory.h"
#include "model/finite.h"
#include "model/news.h"
#include "model/place.h"
#include "op/shape.h"

typedef struct {
    const model_setup *model;
    json_t *fields;
} retracing;

/* A driver's compiler may be what crashes. The commands never run, so their spans need no buffers. */
static bool compile_alone(const model_setup *m, const model_use *use, GError **error)
{
    news_of_use(use);
    launch what = {.kernel = use->kernel, .shape = &use->shape};
    for (int o = 0; o < (int)op_count_operands(use->shape.op); o++) {
        op_extent extent = op_shape_extent(&use->shape, o);
        what.operands[o].bytes = round_up(MAX(op_extent_end(&extent), 1), 16);
    }
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    if (!launch_scratch_bytes(use->kernel, m->info, &use->shape, &what.scratch.bytes, error) ||
        !launcher_plan(m->launcher, &what, commands, error))
        return false;
    news_of_node(NULL);
    return true;
}

static bool load(model_setup *m, GError **error)
{
    if (m->info) {
        m->launcher = launcher_open(m->info, error);
        if (!m->launcher)
            return false;
    }
    for (size_t u = 0; m->info && u < m->uses->len; u++)
        if (!compile_alone(m, &g_array_index(m->uses, model_use, u), error))
            return false;
    m->session = model_session_new(m->plan, m->launcher, error);
    return m->session != NULL;
}

static void blame(const model_step *step, const finite_flaw *output, json_t *fields)
{
    size_t token = model_token_of(step, output->operand, output->row);
    json_t *node = place_located_json(&step->place);
    json_object_set_new(node, "token", json_integer((json_int_t)token));
    json_object_set_new(fields, "bad_node", node);
    g_autofree char *where = place_text(node), *cause = NULL;
    for (int o = 0; o < OP_MAX_OPERANDS && !cause; o++) {
        finite_flaw weight;
        if (!step->weights[o] || !finite_find_in_weight(step->weights[o], &weight))
            continue;
        cause = finite_weight_text(&weight);
        json_object_set_new(fields, "bad_weight", finite_weight_json(&weight));
    }
    g_autofree char *message =
        g_strdup_printf("token %zu, %s is the first to write %s, in %s[%" PRIu64 "][%" PRIu64 "]; %s", token, where,
                        finite_value_name(output->value), output->name, output->row, output->col,
                        cause ? cause : "no weight of that node is to blame, and --verify tells whether its kernel is");
    json_object_set_new(fields, "message", json_of_text(message));
}

static bool watch(void *context, const model_step *step, GError **error)
{
    const retracing *r = context;
    finite_flaw output;
    if (r->model->not_finite && finite_find_in_outputs(step, &output)) {
        news_of_host_work();
        blame(step, &output, r->fields);
        return fail(error, ERROR_WRONG, "a node's output is not finite");
    }
    news_of_node(NULL);
    return true;
}

/* A NaN may have lain in the cache since the last request whose logits were seen. */
static size_t first_suspect(const model_setup *m, const model_trail *trail)
{
    size_t first = MAX(trail->requests->len, 1) - 1;
    while (m->not_finite && first > 0 && model_trail_at(trail, first - 1)->output == MODEL_NOTHING)
        first--;
    return first;
}

bool model_retrace(model_setup *m, const model_trail *trail, json_t *fields, GError **error)
{
    if (!load(m, error))
        return false;
    retracing r = {.model = m, .fields = fields};
    size_t first = first_suspect(m, trail);
    for (size_t i = 0; i < trail->requests->len; i++) {
        model_request request = *model_trail_at(trail, i);
        request.tokens = &g_array_index(trail->tokens, int32_t, request.pos);
        model_session_watch(m->session, i >= first ? watch : NULL, &r);
        news_of_request(&request);
        if (!model_session_eval(m->session, &request, NULL, error))
            return false;
    }
    return true;
}
