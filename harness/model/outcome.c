#include "model/outcome.h"

#include <inttypes.h>

#include "base/text.h"
#include "op/shape.h"
#include "plan/pool.h"
#include "result/document.h"
#include "result/result_json.h"

static void tell_replaced(const model_setup *m, GError **error)
{
    for (size_t s = 0; !*error && s < m->by_spec->len; s++) {
        const GPtrArray *found = m->by_spec->pdata[s];
        uint64_t total = 0;
        for (size_t i = 0; i < found->len; i++) {
            const kernel *k = found->pdata[i];
            uint64_t count = model_session_replaced(m->session, k);
            if (count)
                report(m->out, REPORT_NOTE, "kernel %s ran %" PRIu64 " nodes of %s", k->name, count,
                       k->contract.op->name);
            total += count;
        }
        if (!total)
            error_set(error, ERROR_UNSUPPORTED, "%s took no node before the run ended", m->options.kernels[s]);
    }
}

static void tell_verified(const model_setup *m)
{
    const model_verifier *v = &m->verifier;
    report(m->out, REPORT_NOTE, "%" PRIu64 " nodes passed, using at most %.1f%% of their bound", v->passed,
           100 * v->bound_used);
    if (v->nan.count)
        report(m->out, REPORT_NOTE,
               "%" PRIu64 " nodes were not judged, since NaN or infinity reached them; first at %s", v->nan.count,
               v->nan.first);
    if (v->vacuous.count)
        report(m->out, REPORT_NOTE,
               "%" PRIu64 " nodes were not judged, since their bound is as large as their values; first at %s",
               v->vacuous.count, v->vacuous.first);
    g_autofree char *folder = v->saved ? text_shell_word(v->repro) : NULL;
    if (folder)
        report(m->out, REPORT_NOTE, "the bad node is saved; replay it with: assay check --replay %s", folder);
}

static json_t *node_json(const model_setup *m, const op_shape *shape, const char *name, const kernel *k)
{
    g_autofree char *text = op_shape_text(shape, ',');
    g_autofree char *rounds = k ? op_contract_roundings(&k->contract) : NULL;
    return json_pack("{ss so ss* ss ss* ss ss}", "op", shape->op->name, "kernel", json_of_text(k ? k->name : "oracle"),
                     "kernel_hash", k ? k->hash : NULL, "device", m->info ? m->info->id : "cpu", "rounds", rounds,
                     "name", name, "shape", text);
}

static json_t *bad_node_json(const model_setup *m)
{
    const model_verifier *v = &m->verifier;
    g_autoptr(test_result) r = result_new();
    verdict_to_result(&v->verdict, &v->place.shape, r);
    json_t *node = node_json(m, &v->place.shape, v->place.name, v->place.kernel);
    json_object_update_new(node, result_to_json(r));
    json_object_update_new(node, json_pack("{sI si so*}", "token", (json_int_t)v->pos, "layer", v->place.layer, "repro",
                                           json_of_text(v->saved ? v->repro : NULL)));
    return node;
}

static json_t *verified_json(const model_setup *m)
{
    const model_verifier *v = &m->verifier;
    return json_pack("{sI sI sI so so*}", "passed", (json_int_t)v->passed, "nan", (json_int_t)v->nan.count, "vacuous",
                     (json_int_t)v->vacuous.count, "bound_used", json_of_real(v->bound_used), "bad_node",
                     status_failed(v->verdict.status) ? bad_node_json(m) : NULL);
}

static test_result *result_of(const model_setup *m, const GError *error)
{
    test_result *r = result_new();
    r->case_id = g_strdup(m->file->name);
    r->op = g_strdup("model");
    r->kernel = m->options.kernels ? g_strjoinv(" ", m->options.kernels) : g_strdup(m->info ? "built-in" : "oracle");
    r->device = g_strdup(m->info ? m->info->id : "cpu");
    if (error_is(error, ERROR_WRONG))
        result_conclude(r, STATUS_WRONG, error->message);
    else if (error)
        result_conclude(r, error_is(error, ERROR_DEVICE) ? STATUS_CRASH : STATUS_SKIP, error->message);
    return r;
}

static json_t *setup_json(const model_setup *m)
{
    const model_summary *s = model_plan_summary(m->plan);
    json_t *nodes = json_array();
    for (size_t u = 0; u < m->uses->len; u++) {
        const model_use *use = &g_array_index(m->uses, model_use, u);
        json_array_append_new(nodes, node_json(m, &use->shape, use->name, use->kernel));
    }
    uint64_t bytes = m->session ? model_session_bytes(m->session) : 0;
    return json_pack("{ss ss ss sI sI sI so* so}", "weights", ref_type_names[s->weights], "cache",
                     ref_type_names[s->cache], "activations", s->activations, "context", (json_int_t)s->context,
                     "batch", (json_int_t)s->batch, "device_bytes", (json_int_t)bytes, "verify",
                     m->options.verify ? verified_json(m) : NULL, "nodes", nodes);
}

static void write_document(const model_setup *m, const char *command, uint64_t seed, json_t *figures, GError **error)
{
    g_autoptr(result_document) d = document_new(command, m->out->command_line, seed);
    document_add_device(d, document_device_of(m->info));
    g_autoptr(test_result) r = result_of(m, *error);
    result_counts counts = {0};
    result_count(&counts, r);
    json_t *row = result_to_json(r);
    json_object_update_new(row, setup_json(m));
    json_object_update(row, figures);
    /* The run's own error matters more than one in writing. */
    document_write_rows(d, NULL, json_pack("[o]", row), counts, m->out->json, *error ? NULL : error);
}

bool model_conclude(const model_setup *m, const char *command, uint64_t seed, json_t *figures, GError **error)
{
    g_autoptr(json_t) taken = figures;
    if (pool_interrupted() || !m->plan || error_is(*error, ERROR_INPUT))
        return false;
    if (m->session && m->options.verify)
        tell_verified(m);
    tell_replaced(m, error);
    if (!*error && m->options.verify && !m->verifier.passed)
        error_set(error, ERROR_UNSUPPORTED, "no node could be judged");
    write_document(m, command, seed, taken, error);
    return !*error;
}
