#include "check/worker.h"

#include "check/repro.h"
#include "check/shrink.h"
#include "report/document.h"

static const double LONGEST_SHRINK = 20;

json_t *check_task(const check_plan *plan, const check_lane *lane, const op_case *c)
{
    g_autofree char *id = op_case_id(c);
    /* One process meets one driver. */
    int home = lane->device ? (int)(lane->device->api * DEV_MAX_DEVICES + lane->device->index) : -1;
    return json_pack("{si ss si}", "lane", (int)(lane - (const check_lane *)plan->lanes->data), "case", id, "home",
                     home);
}

static int fails_here(void *subject, const op_case *c)
{
    test_verdict verdict;
    if (!trial_run_case(subject, c, NULL, &verdict, NULL) || verdict.status == STATUS_SKIP)
        return -1;
    return status_failed(verdict.status);
}

json_t *check_shrink_subject(const test_subject *subject, op_case c, double seconds)
{
    g_autofree char *condition =
        check_shrink(&(check_shrinker){subject->contract, fails_here, (void *)subject, seconds}, &c);
    test_verdict verdict;
    if (!trial_run_case(subject, &c, NULL, &verdict, NULL) || !status_failed(verdict.status))
        return json_object();
    g_autofree char *id = op_case_id(&c);
    json_t *shrunk = json_pack("{ss}", "case", id);
    json_object_update_new(shrunk, check_verdict_json(&verdict, &c.shape));
    return json_pack("{so ss*}", "shrunk", shrunk, "condition", condition);
}

static bool try_case(const check_worker *w, const check_lane *lane, const test_subject *subject, const op_case *c,
                     uint8_t **keep, test_verdict *verdict, GError **error)
{
    trial_options options = {.repeats = lane->group->repeats, .keep = keep};
    if (!w->data)
        return trial_run_case(subject, c, &options, verdict, error);
    return trial_run(subject, w->data, w->recipe, &options, verdict, error);
}

static bool write_repro(const check_worker *w, const check_lane *lane, const test_subject *subject, const op_case *c,
                        const char *folder, test_verdict *verdict, GError **error)
{
    uint8_t *got[OP_MAX_OPERANDS] = {0};
    g_autoptr(op_data) data = op_data_generate(c, error);
    bool ok = data && try_case(w, lane, subject, c, got, verdict, error) &&
              check_repro_write(&(check_repro){lane->kernel, lane->device, data, c, got, verdict}, folder, error);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        g_free(got[o]);
    return ok;
}

static bool open_device(check_worker *w, const dev_info *device, GError **error)
{
    return !device || w->launcher || (w->launcher = launcher_open(device, error));
}

json_t *check_worker_do(check_worker *w, const json_t *task)
{
    const check_lane *lane =
        &g_array_index(w->plan->lanes, check_lane, json_integer_value(json_object_get(task, "lane")));
    const char *folder = document_get_text(task, "repro");
    g_autoptr(GError) error = NULL;
    test_verdict verdict = {0};
    op_case c = {{lane->contract->op}};
    if (op_case_parse(&c, document_get_text(task, "case"), &error) && open_device(w, lane->device, &error)) {
        test_subject subject =
            lane->kernel ? subject_on_launcher(lane->kernel, w->launcher) : check_subject_oracle(lane->contract);
        if (json_object_get(task, "shrink"))
            return check_shrink_subject(&subject, c,
                                        w->timeout > 0 ? MIN(w->timeout / 2, LONGEST_SHRINK) : LONGEST_SHRINK);
        if (*folder)
            write_repro(w, lane, &subject, &c, folder, &verdict, &error);
        else
            try_case(w, lane, &subject, &c, NULL, &verdict, &error);
    }
    if (error_is(error, ERROR_NO_DEVICE) && w->launcher)
        return json_pack("{so sb}", "error", document_text(error->message), "missing", true);
    /* A built-in kernel is valid, so a driver that rejects it is at fault. */
    if (error && (*folder || (error_is(error, ERROR_INPUT) && !(lane->kernel && lane->kernel->builtin))))
        return json_pack("{so}", "error", document_text(error->message));
    if (error)
        verdict_conclude(&verdict, STATUS_CRASH, GATE_NONE, "%s", error->message);

    json_t *reply = check_verdict_json(&verdict, &c.shape);
    /* A lost device is no use, and after a stray write neither may be the process. */
    if (verdict.status == STATUS_CRASH || (verdict.gate == GATE_INTEGRITY && json_object_get(task, "wary")))
        json_object_set_new(reply, "retire", json_true());
    return reply;
}

void check_worker_leave(check_worker *w)
{
    g_clear_pointer(&w->launcher, launcher_free);
}
