#include "api/callback.h"
#include "base/text.h"
#include "check/worker.h"
#include "config.h"
#include "report/junit.h"
#include "report/verdicts.h"

enum { SUITE, SHAPE, CASES, SEED, CASE, JSON, JUNIT, OPTION_COUNT };
static const char *const option_names[] = {"suite", "shape", "cases", "seed", "case", "json", "junit", NULL};

static const char DEVICE_ID[] = "host";
static const double SHRINK_SECONDS = 20;

struct assay_session {
    char *device;
    GPtrArray *kernels; /* of api_kernel */
    char *options[OPTION_COUNT];
    char *report;
    bool misused;
};

const char *assay_version(void)
{
    return ASSAY_VERSION;
}

assay_session *assay_new(const char *device)
{
    assay_session *session = g_new0(assay_session, 1);
    session->device = g_strdup(device);
    session->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)api_kernel_free);
    return session;
}

void assay_free(assay_session *session)
{
    if (!session)
        return;
    for (int i = 0; i < OPTION_COUNT; i++)
        g_free(session->options[i]);
    g_ptr_array_unref(session->kernels);
    g_free(session->report);
    g_free(session->device);
    g_free(session);
}

const char *assay_report(const assay_session *session)
{
    return session->report ? session->report : "";
}

static assay_status report_error(assay_session *session, const GError *error)
{
    g_free(session->report);
    session->report = g_strdup_printf("assay: %s\n", error->message);
    return error_is(error, ERROR_INPUT) ? ASSAY_BAD_USAGE : ASSAY_NOTHING_RAN;
}

static assay_status misuse(assay_session *session, const GError *error)
{
    session->misused = true;
    return report_error(session, error);
}

assay_status assay_register(assay_session *session, const char *op, const char *name, const char *declarations,
                            assay_callback *callback, void *user)
{
    g_autoptr(GError) error = NULL;
    api_kernel *k = api_kernel_new(op, name, declarations, callback, user, &error);
    if (!k)
        return misuse(session, error);
    g_ptr_array_add(session->kernels, k);
    return ASSAY_HELD;
}

assay_status assay_set(assay_session *session, const char *option, const char *value)
{
    g_autoptr(GError) error = NULL;
    int index = text_choose("option", option ? option : "", option_names, &error);
    if (index < 0)
        return misuse(session, error);
    g_free(session->options[index]);
    session->options[index] = g_strdup(value);
    return ASSAY_HELD;
}

static void add_replay(json_t *result)
{
    g_autofree char *call = g_strdup_printf("assay_set(session, \"case\", \"%s\")", document_get_text(result, "case"));
    json_object_set_new(result, "replay", json_string(call));
}

static json_t *run_test(const check_plan *plan, const check_lane *lane, size_t slot, bool *shrunk, GError **error)
{
    const api_kernel *k = (const api_kernel *)lane->contract;
    test_subject subject = api_kernel_subject(k);
    test_verdict verdict = {0};
    op_case c = {{k->contract.op}};
    g_autoptr(GError) reason = NULL;
    g_autofree char *id = check_plan_case(plan, lane, slot, &c, &reason) ? op_case_id(&c) : NULL;
    if (reason)
        verdict_conclude(&verdict, STATUS_SKIP, GATE_NONE, "%s", reason->message);
    else if (!trial_run_case(&subject, &c, &(trial_options){.repeats = lane->group->repeats}, &verdict, error))
        return NULL;

    g_autofree char *rounds = op_contract_roundings(&k->contract);
    json_t *result = json_pack("{ss ss so ss ss*}", "case", id ? id : k->contract.op->name, "op", k->contract.op->name,
                               "kernel", document_text(k->name), "device", DEVICE_ID, "rounds", rounds);
    json_object_update_new(result, check_verdict_json(&verdict, &c.shape));
    if (status_failed(verdict.status))
        add_replay(result);
    if (status_failed(verdict.status) && !*shrunk) {
        *shrunk = true;
        json_object_update_new(result, check_shrink_subject(&subject, c, SHRINK_SECONDS));
        add_replay(json_object_get(result, "shrunk"));
    }
    return result;
}

static json_t *run_plan(const assay_session *session, const check_plan *plan, GError **error)
{
    g_autoptr(json_t) document = document_new("check", g_get_prgname(), plan->seed);
    json_array_append_new(json_object_get(document, "devices"),
                          json_pack("{ss ss so ss ss}", "id", DEVICE_ID, "api", "callback", "name",
                                    document_text(session->device), "driver", "libassay", "driver_version",
                                    "libassay " ASSAY_VERSION));
    for (guint l = 0; l < plan->lanes->len; l++) {
        const check_lane *lane = &g_array_index(plan->lanes, check_lane, l);
        bool shrunk = false;
        for (size_t slot = 0; slot < lane->count; slot++)
            if (json_array_append_new(json_object_get(document, "results"), run_test(plan, lane, slot, &shrunk, error)))
                return NULL;
    }
    return g_steal_pointer(&document);
}

static json_t *run_check(const assay_session *session, GError **error)
{
    char *const *option = session->options;
    int64_t cases = 0;
    uint64_t seed = 0;
    op_case c;
    g_autoptr(check_suite) suite = check_suite_load(option[SUITE] ? option[SUITE] : "full", error);
    if (!suite || (option[CASES] && !text_integer("cases", option[CASES], 1, INT32_MAX, &cases, error)) ||
        !text_seed(option[SEED], &seed, error) || (option[CASE] && !op_case_parse(&c, option[CASE], error)))
        return NULL;

    g_autoptr(GArray) only = option[CASE] ? g_array_append_vals(g_array_new(false, true, sizeof c), &c, 1) : NULL;
    g_autoptr(GPtrArray) ops = g_ptr_array_new();
    for (guint i = 0; i < session->kernels->len; i++)
        g_ptr_array_add(ops, (void *)((const api_kernel *)session->kernels->pdata[i])->contract.op);
    check_request request = {suite,        .hosted = session->kernels, .ops = ops,  .shape = option[SHAPE],
                             .only = only, .cases = (size_t)cases,     .seed = seed};
    g_autoptr(check_plan) plan = check_plan_new(&request, error);
    return plan ? run_plan(session, plan, error) : NULL;
}

assay_status assay_check(assay_session *session)
{
    if (session->misused)
        return ASSAY_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) document = run_check(session, &error);
    if (!document)
        return report_error(session, error);
    document_results results = document_results_of(json_object_get(document, "results"));
    if ((session->options[JSON] && !document_write(document, NULL, NULL, session->options[JSON], &error)) ||
        (session->options[JUNIT] && !junit_write(document, results, session->options[JUNIT], &error)))
        return report_error(session, error);
    document_summary summary;
    g_free(session->report);
    session->report = verdicts_summarize(document, results, &summary);
    return summary.fail ? ASSAY_FAILED : summary.pass ? ASSAY_HELD : ASSAY_NOTHING_RAN;
}
