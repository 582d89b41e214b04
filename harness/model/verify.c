#include "model/verify.h"

#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "check/repro.h"
#include "judge/judge.h"
#include "judge/kernel_subject.h"
#include "judge/trial.h"
#include "model/news.h"
#include "model/place.h"
#include "op/data.h"
#include "op/npy.h"
#include "op/shape.h"
#include "result/result_json.h"

static char *describe(const model_step *step, size_t pos)
{
    const model_place *place = &step->place;
    g_autofree char *layer = place->layer < 0 ? g_strdup("") : g_strdup_printf("layer %d, ", place->layer);
    return g_strdup_printf("token %zu, %snode '%s' (op %s, kernel %s)", pos, layer, place->name, place->shape.op->name,
                           place->kernel->name);
}

static void tally(model_tally *t, const model_step *step)
{
    t->count++;
    if (t->count > 1)
        return;
    g_autofree char *where = describe(step, step->pass->pos);
    g_strlcpy(t->first, where, sizeof t->first);
}

static bool is_finite(const op_data *data, const op_expected *expected)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        for (uint64_t i = 0; expected->out[o] && i < op_data_count(data, o); i++)
            if (!isfinite(expected->out[o][i].value))
                return false;
    return true;
}

/* An output has the same count of rows for each token of the batch, or else ends with the last token's row. */
size_t model_token_of(const model_step *step, int operand, uint64_t row)
{
    const op_extent *extent = &step->data->extent[operand];
    const model_request *pass = step->pass;
    uint64_t end = pass->pos + pass->n_tokens;
    if (extent->rows == end || extent->rows % pass->n_tokens)
        return end - MIN(extent->rows - row, pass->n_tokens);
    return pass->pos + row / (extent->rows / pass->n_tokens);
}

/* What the node does when it is taken out of the model, which tells a kernel's fault from its surroundings'. */
static void append_trial(const test_subject *subject, const model_step *step, GString *text)
{
    news_of_node(&step->place);
    test_verdict alone = {0};
    if (!trial_run(subject, step->data, NULL, NULL, &alone, NULL))
        return;
    if (alone.status == STATUS_SKIP)
        g_string_append_printf(text, "; alone it cannot be judged: %s", alone.message);
    else if (alone.status == STATUS_PASS)
        g_string_append(text, "; alone it passes, so suspect a race or damaged memory");
}

static bool report_bad_node(model_verifier *v, const model_step *step, GError **error)
{
    const verdict_element *e = &v->verdict.worst;
    uint64_t cols = step->data->extent[e->operand].cols;
    v->place = step->place;
    v->pos = model_token_of(step, e->operand, e->index / cols);
    g_autofree char *where = describe(step, v->pos);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s is %s: %s[%" PRIu64 "][%" PRIu64 "] is %.9g, not %.9g within %.3g; %s", where,
                    status_names[v->verdict.status], step->place.shape.op->operands[e->operand].name, e->index / cols,
                    e->index % cols, e->got, e->expected, e->bound, verdict_message(&v->verdict));
    if (*v->verdict.pattern)
        g_string_append_printf(text, " (%s)", v->verdict.pattern);
    const test_subject subject = subject_on_launcher(step->place.kernel, v->launcher);
    append_trial(&subject, step, text);

    g_autoptr(GError) cause = NULL;
    const check_repro repro = {.subject = &subject, .data = step->data, .got = step->outputs, .verdict = &v->verdict};
    if (v->repro)
        v->saved = check_repro_write(&repro, v->repro, &cause);
    if (cause)
        g_string_append_printf(text, "; it could not be saved: %s", cause->message);
    return fail(error, ERROR_WRONG, "%s", text->str);
}

bool model_verify(void *context, const model_step *step, GError **error)
{
    model_verifier *v = context;
    const op_contract *contract = &step->place.kernel->contract;
    const ref_arith *arith = kernel_arith(step->place.kernel, dev_describe(launcher_device(v->launcher)));
    g_autoptr(op_expected) expected = op_oracle(step->data, arith, contract, step->outputs, error);
    if (!expected)
        return false;
    if (!is_finite(step->data, expected)) {
        tally(&v->nan, step);
        return true;
    }
    v->verdict = (test_verdict){0};
    judge_outputs(step->data, expected, step->outputs, NULL, contract, &v->verdict);
    if (status_failed(v->verdict.status))
        return report_bad_node(v, step, error);
    if (v->verdict.status == STATUS_SKIP) {
        tally(&v->vacuous, step);
    } else {
        v->passed++;
        v->bound_used = MAX(v->bound_used, v->verdict.bound_used);
    }
    return true;
}

static json_t *bad_node_json(const model_verifier *v)
{
    g_autoptr(test_result) r = result_new();
    verdict_to_result(&v->verdict, &v->place.shape, r);
    json_t *node = place_json(&v->place);
    json_object_update_new(node, result_to_json(r));
    json_object_update_new(node, json_pack("{sI si so*}", "token", (json_int_t)v->pos, "layer", v->place.layer, "repro",
                                           json_of_text(v->saved ? v->repro : NULL)));
    return node;
}

json_t *model_verifier_json(const model_verifier *v)
{
    return json_pack("{sI sI sI so so*}", "passed", (json_int_t)v->passed, "nan", (json_int_t)v->nan.count, "vacuous",
                     (json_int_t)v->vacuous.count, "bound_used", json_of_real(v->bound_used), "bad_node",
                     status_failed(v->verdict.status) ? bad_node_json(v) : NULL);
}

bool model_dump(const char *root, const model_step *step, GError **error)
{
    const model_place *place = &step->place;
    g_autofree char *folder = g_strdup_printf("%s/%05zu", root, step->pass->pos);
    g_autofree char *layer = place->layer < 0 ? g_strdup("") : g_strdup_printf("layer%d-", place->layer);
    if (!file_make_folder(folder, error))
        return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (!step->outputs[o])
            continue;
        /* Of a cache, only the new rows. */
        op_extent extent = step->data->extent[o];
        bool cache = step->caches >> o & 1;
        uint64_t old = cache ? extent.rows - MIN(extent.rows, step->pass->n_tokens) : 0;
        extent.rows -= old;
        g_autofree char *path = g_strdup_printf("%s/%04zu-%s%s-%s.npy", folder, place->index, layer, place->name,
                                                place->shape.op->operands[o].name);
        if (!npy_write(path, &extent, step->outputs[o] + old * extent.row_bytes, error))
            return false;
    }
    return true;
}
