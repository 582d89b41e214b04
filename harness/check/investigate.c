/* What follows a kernel's first failure: its smallest case, and a folder to hand to a driver team. */
#include "base/text.h"
#include "check/pool.h"
#include "check/repro.h"
#include "check/run.h"
#include "check/shrink.h"

static const double CRASH_SHRINK_SECONDS = 20;

/* One task in a worker of its own. */
typedef struct {
    check_worker worker;
    const check_lane *lane;
    json_t *task, *reply;
    pool_outcome outcome;
} errand;

static json_t *hand_over(void *context, unsigned worker G_GNUC_UNUSED)
{
    return g_steal_pointer(&((errand *)context)->task);
}

static json_t *work(void *context, const json_t *task)
{
    return check_worker_do(&((errand *)context)->worker, task);
}

static void leave(void *context)
{
    check_worker_leave(&((errand *)context)->worker);
}

static bool take_reply(void *context, const json_t *task G_GNUC_UNUSED, pool_outcome outcome, json_t *reply,
                       const char *cause G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    errand *e = context;
    e->outcome = outcome;
    e->reply = json_incref(reply);
    return true;
}

/* The reply, or NULL. The task gets `key`, if there is one. */
static json_t *run_errand(errand *e, const op_case *c, const char *key, json_t *value)
{
    e->task = check_task(e->worker.plan, e->lane, c);
    if (key)
        json_object_set_new(e->task, key, value);
    e->outcome = POOL_TIMED_OUT;
    pool_run(&(pool_params){1, e->worker.timeout, e, hand_over, work, leave, take_reply}, NULL);
    g_clear_pointer(&e->task, json_decref);
    return g_steal_pointer(&e->reply);
}

static int crashes(void *context, const op_case *c)
{
    errand *e = context;
    g_autoptr(json_t) reply = run_errand(e, c, NULL, NULL);
    const char *status = document_get_text(reply, "status");
    return e->outcome == POOL_CRASHED || g_str_equal(status, "crash") ? 1 : g_str_equal(status, "pass") ? 0 : -1;
}

/* Each try may take its worker with it, so the search runs here. */
static json_t *shrink_crash(errand *e, op_case c)
{
    g_autofree char *condition =
        check_shrink(&(check_shrinker){e->lane->contract, crashes, e, CRASH_SHRINK_SECONDS}, &c);
    g_autofree char *id = op_case_id(&c);
    return json_pack("{s{ss ss} ss*}", "shrunk", "case", id, "status", "crash", "condition", condition);
}

static bool write_repro(errand *e, const op_case *c, const json_t *result, test_status status, const char *folder,
                        GError **error)
{
    g_autoptr(json_t) reply =
        status == STATUS_CRASH || status == STATUS_TIMEOUT ? NULL : run_errand(e, c, "repro", json_string(folder));
    if (reply)
        return !json_object_get(reply, "error") || fail(error, ERROR_INPUT, "%s", document_get_text(reply, "error"));
    test_verdict verdict = {0};
    verdict_conclude(&verdict, status, GATE_NONE, "%s", document_get_text(result, "message"));
    g_autoptr(op_data) data = op_data_generate(c, error);
    return data &&
           check_repro_write(&(check_repro){e->lane->kernel, e->lane->device, data, c, NULL, &verdict}, folder, error);
}

bool check_investigate(const check_run_params *params, const check_lane *lane, size_t index, const char *folder,
                       GError **error)
{
    g_autoptr(json_t) result = check_journal_get(params->journal, index);
    test_status status = text_choose("status", document_get_text(result, "status"), status_names, NULL);
    errand e = {params->worker, lane};
    op_case c;
    if (!op_case_parse(&c, document_get_text(result, "case"), error))
        return false;

    /* A failure that comes and goes cannot steer a search, and a hang would cost a timeout for each step. */
    if (params->shrink && status != STATUS_TIMEOUT && !json_is_true(json_object_get(result, "flaky"))) {
        g_autoptr(json_t) found =
            status == STATUS_CRASH ? shrink_crash(&e, c) : run_errand(&e, &c, "shrink", json_true());
        json_t *shrunk = json_object_get(found, "shrunk");
        if (shrunk && op_case_parse(&c, document_get_text(shrunk, "case"), NULL)) {
            g_autofree char *replay =
                check_replay_command(lane->kernel, lane->device, document_get_text(shrunk, "case"));
            json_object_set_new(shrunk, "replay", document_text(replay));
            json_object_update(result, found);
        }
    }
    if (folder && !pool_interrupted()) {
        if (!write_repro(&e, &c, result, status, folder, error))
            return false;
        json_object_set_new(result, "repro", document_text(folder));
    }
    return check_journal_put(params->journal, result, error);
}
