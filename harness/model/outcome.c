#include "model/outcome.h"

#include <inttypes.h>

#include "base/text.h"
#include "device/restriction.h"
#include "model/place.h"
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
    g_autofree char *weight = m->bad_weight.name ? finite_weight_text(&m->bad_weight) : NULL;
    if (weight)
        report(m->out, REPORT_NOTE, "%s", weight);
    g_autofree char *folder = v->saved ? text_shell_word(v->repro) : NULL;
    if (folder)
        report(m->out, REPORT_NOTE, "the bad node is saved; replay it with: assay check --replay %s%s", folder,
               dev_restriction_flag(m->info));
}

/* A kernel may turn a NaN into a number, so the logits need not show that a weight has spoilt the run. */
static void judge_verified(const model_setup *m, GError **error)
{
    if (m->bad_weight.name && m->verifier.nan.count)
        error_set(error, ERROR_WRONG, "the weight %s is not finite, and nodes could not be judged", m->bad_weight.name);
    else if (!m->verifier.passed && !m->verifier.nan.count && !m->verifier.vacuous.count)
        error_set(error, ERROR_UNSUPPORTED, "no node could be judged: the run ended before position %zu",
                  m->verify_from);
    else if (!m->verifier.passed)
        error_set(error, ERROR_UNSUPPORTED, "no node could be judged");
}

void model_outcome_of_session(const model_setup *m, json_t *fields, GError **error)
{
    json_object_set_new(fields, "device_bytes", json_integer((json_int_t)model_session_bytes(m->session)));
    json_object_set_new(fields, "overlap", json_boolean(model_plan_summary(m->plan)->overlaps));
    if (m->options.verify) {
        tell_verified(m);
        json_object_set_new(fields, "verify", model_verifier_json(&m->verifier));
    }
    if (m->bad_weight.name)
        json_object_set_new(fields, "bad_weight", finite_weight_json(&m->bad_weight));
    tell_replaced(m, error);
    if (!*error && m->options.verify)
        judge_verified(m, error);
}

static json_t *device_json(const model_setup *m)
{
    return json_string(m->info ? m->info->id : "cpu");
}

static test_result *result_of(const model_setup *m, const model_outcome *outcome, const GError *error)
{
    test_result *r = result_new();
    r->case_id = g_strdup(m->file->name);
    r->op = g_strdup("model");
    r->kernel = m->options.kernels ? g_strjoinv(" ", m->options.kernels) : g_strdup(m->info ? "built-in" : "oracle");
    r->device = g_strdup(m->info ? m->info->id : "cpu");
    if (outcome->timed_out)
        result_conclude(r, STATUS_TIMEOUT, error->message);
    else if (error_is(error, ERROR_WRONG))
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
        json_t *node = place_json(&(model_place){.name = use->name, .shape = use->shape, .kernel = use->kernel});
        json_object_set_new(node, "device", device_json(m));
        json_array_append_new(nodes, node);
    }
    return json_pack("{ss ss ss sb sI sI si so* so}", "weights", ref_type_names[s->weights], "cache",
                     ref_type_names[s->cache], "activations", s->activations, "overlap", s->overlaps, "context",
                     (json_int_t)s->context, "batch", (json_int_t)s->batch, "device_bytes", 0, "verify",
                     m->options.verify ? model_verifier_json(&m->verifier) : NULL, "nodes", nodes);
}

/* The result has it, and under --verify so has its `verify`. */
static void share_bad_node(const model_setup *m, json_t *row)
{
    json_t *verify = json_object_get(row, "verify"), *node = json_object_get(row, "bad_node");
    node = node ? node : json_object_get(verify, "bad_node");
    if (!node)
        return;
    json_object_set_new(node, "device", device_json(m));
    json_object_update_missing_new(node, json_pack("{sO sO}", "status", json_object_get(row, "status"), "message",
                                                   json_object_get(row, "message")));
    json_object_set(row, "bad_node", node);
    if (verify)
        json_object_set(verify, "bad_node", node);
}

static void write_document(const model_setup *m, const char *command, uint64_t seed, const model_outcome *outcome,
                           GError **error)
{
    g_autoptr(result_document) d = document_new(command, m->out->command_line, seed);
    document_add_device(d, document_device_of(m->info));
    g_autoptr(test_result) r = result_of(m, outcome, *error);
    result_counts counts = {0};
    result_count(&counts, r);
    json_t *row = result_to_json(r);
    json_object_update_new(row, setup_json(m));
    json_object_update(row, outcome->fields);
    share_bad_node(m, row);
    /* The run's own error matters more than one in writing. */
    document_write_rows(d, NULL, json_pack("[o]", row), counts, m->out->json, *error ? NULL : error);
}

bool model_conclude(const model_setup *m, const char *command, uint64_t seed, const model_outcome *outcome,
                    GError **error)
{
    if (pool_interrupted() || !m->plan || error_is(*error, ERROR_INPUT))
        return false;
    write_document(m, command, seed, outcome, error);
    return !*error;
}
