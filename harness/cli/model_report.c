/* The end of a model's run: its notes, its JSON and its exit status. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/model.h"
#include "op/shape.h"

static bool tell_replaced(const cli_model *m, GError **error)
{
    for (size_t s = 0; s < m->by_spec->len; s++) {
        const GPtrArray *found = m->by_spec->pdata[s];
        uint64_t total = 0;
        for (size_t i = 0; i < found->len; i++) {
            const kernel *k = found->pdata[i];
            uint64_t count = model_session_replaced(m->session, k);
            if (count)
                cli_note("kernel %s ran %" PRIu64 " nodes of %s", k->name, count, k->contract.op->name);
            total += count;
        }
        if (!total)
            return fail(error, ERROR_UNSUPPORTED, "%s took no node before the run ended", cli_model_given.kernels[s]);
    }
    return true;
}

static void tell_verified(const model_verifier *v)
{
    cli_note("%" PRIu64 " nodes passed, using at most %.1f%% of their bound", v->passed, 100 * v->bound_used);
    if (v->nan.count)
        cli_note("%" PRIu64 " nodes were not judged, since NaN or infinity reached them; first at %s", v->nan.count,
                 v->nan.first);
    if (v->vacuous.count)
        cli_note("%" PRIu64 " nodes were not judged, since their bound is as large as their values; first at %s",
                 v->vacuous.count, v->vacuous.first);
    g_autofree char *folder = v->saved ? text_shell_word(v->repro) : NULL;
    if (folder)
        cli_note("the bad node is saved; replay it with: assay check --replay %s", folder);
}

static json_t *node_json(const op_shape *shape, const char *name, const kernel *k, const dev_info *device)
{
    g_autofree char *text = op_shape_text(shape, ',');
    json_t *node = document_result("", shape->op, k, device);
    json_object_del(node, "case");
    json_object_update_new(node, json_pack("{ss ss}", "name", name, "shape", text));
    return node;
}

static json_t *verified_json(const cli_model *m)
{
    const model_verifier *v = &m->verifier;
    json_t *verified = json_pack("{sI sI sI so}", "passed", (json_int_t)v->passed, "nan", (json_int_t)v->nan.count,
                                 "vacuous", (json_int_t)v->vacuous.count, "bound_used", document_number(v->bound_used));
    if (!status_failed(v->verdict.status))
        return verified;
    json_t *bad = node_json(&v->place.shape, v->place.name, v->place.kernel, m->info);
    json_object_update_new(bad, check_verdict_json(&v->verdict, &v->place.shape));
    json_object_update_new(bad, json_pack("{sI si so*}", "token", (json_int_t)v->pos, "layer", v->place.layer, "repro",
                                          v->saved ? document_text(v->repro) : NULL));
    json_object_set_new(verified, "bad_node", bad);
    return verified;
}

static test_status status_of(const GError *error)
{
    return !error                          ? STATUS_PASS
           : error_is(error, ERROR_WRONG)  ? STATUS_WRONG
           : error_is(error, ERROR_DEVICE) ? STATUS_CRASH
                                           : STATUS_SKIP;
}

static json_t *result_json(const cli_model *m, const GError *error)
{
    const model_summary *s = model_plan_summary(m->plan);
    g_autofree char *specs = cli_model_given.kernels ? g_strjoinv(" ", cli_model_given.kernels) : NULL;
    json_t *nodes = json_array();
    for (size_t u = 0; u < m->uses->len; u++) {
        const model_use *use = &g_array_index(m->uses, model_use, u);
        json_array_append_new(nodes, node_json(&use->shape, use->name, use->kernel, m->info));
    }
    return json_pack(
        "{so ss so ss ss so* ss ss ss sI sI sI so* so}", "case", document_text(m->file->name), "op", "model", "kernel",
        document_text(specs     ? specs
                      : m->info ? "built-in"
                                : "oracle"),
        "device", m->info ? m->info->id : "cpu", "status", status_names[status_of(error)], "message",
        error ? document_text(error->message) : NULL, "weights", ref_type_names[s->weights], "cache",
        ref_type_names[s->cache], "activations", s->activations, "context", (json_int_t)s->context, "batch",
        (json_int_t)s->batch, "device_bytes", (json_int_t)(m->session ? model_session_bytes(m->session) : 0), "verify",
        cli_model_given.verify ? verified_json(m) : NULL, "nodes", nodes);
}

static bool write_json(const cli_model *m, const char *command, uint64_t seed, json_t *figures, const GError *outcome,
                       GError **error)
{
    g_autoptr(json_t) document = document_new(command, cli_command_line(), seed);
    json_t *result = result_json(m, outcome);
    json_object_update(result, figures);
    json_array_append_new(json_object_get(document, "devices"), document_device(m->info));
    json_array_append_new(json_object_get(document, "results"), result);
    return document_write(document, NULL, NULL, cli_json_option, error);
}

cli_exit cli_model_conclude(cli_model *m, const char *command, uint64_t seed, json_t *figures, GError **error)
{
    cli_end_if_interrupted(NULL);
    if (!m->plan || error_is(*error, ERROR_INPUT))
        return cli_error();
    if (m->session && cli_model_given.verify)
        tell_verified(&m->verifier);
    if (!*error && tell_replaced(m, error) && cli_model_given.verify && !m->verifier.passed)
        error_set(error, ERROR_UNSUPPORTED, "no node could be judged");
    if (cli_json_option)
        write_json(m, command, seed, figures, *error, *error ? NULL : error);
    return *error ? cli_error() : EXIT_HELD;
}
