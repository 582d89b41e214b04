#include "check/run.h"

#include "check/pool.h"
#include "check/repro.h"

/* A kernel that hangs this often is not worth a timeout for each further case. */
enum { MOST_TIMEOUTS = 10 };

/* A kernel's first few stray writes each cost a fresh worker, so that no later case takes the blame. */
enum { WARY_FAILURES = 4 };

typedef struct {
    size_t next; /* slot */
    bool taken;
    unsigned failures, timeouts;
} lane_state;

typedef struct {
    const check_run_params *params;
    check_worker worker;
    const check_plan *plan;
    lane_state *lanes;
    guint lane_of[POOL_MAX_JOBS];
    json_t *rerun[POOL_MAX_JOBS]; /* a task that failed once, with that result in "first" */
    size_t done, total;
    bool resumed;
    GError *error;
} runner;

static const check_lane *lane_at(const runner *r, size_t index)
{
    return &g_array_index(r->plan->lanes, check_lane, index);
}

static bool is_mine(const check_run_params *params, size_t index)
{
    return params->shards == 0 || index % params->shards == params->shard;
}

static json_t *new_result(const check_lane *lane, size_t index, const char *case_id)
{
    json_t *result = document_result(case_id, lane->contract->op, lane->kernel, lane->device);
    json_object_set_new(result, "index", json_integer((json_int_t)index));
    return result;
}

static json_t *bare_verdict(test_status status, const char *message)
{
    return json_pack("{ss so}", "status", status_names[status], "message", document_text(message));
}

static bool record(runner *r, size_t lane, json_t *result, GError **error)
{
    const check_run_params *params = r->params;
    bool failed = document_has_failed(result);
    if (failed) {
        const check_lane *of = lane_at(r, lane);
        g_autofree char *replay = check_replay_command(of->kernel, of->device, document_get_text(result, "case"));
        json_object_set_new(result, "replay", document_text(params->replay ? params->replay : replay));
    }
    r->lanes[lane].failures += failed;
    if (params->progress)
        params->progress(params->context, result, failed && r->lanes[lane].failures == 1, ++r->done, r->total);
    return check_journal_put(params->journal, result, error);
}

/* A slot's task, or NULL if it needs no worker. */
static json_t *task_for(runner *r, size_t l, size_t slot)
{
    const check_lane *lane = lane_at(r, l);
    size_t index = lane->first + slot;
    if (!is_mine(r->params, index) || check_journal_has(r->params->journal, index))
        return NULL;
    op_case c;
    g_autoptr(GError) reason = NULL;
    g_autofree char *id = check_plan_case(r->plan, lane, slot, &c, &reason) ? op_case_id(&c) : NULL;
    g_autoptr(json_t) result = new_result(lane, index, id ? id : lane->contract->op->name);
    if (!reason && r->params->baseline && check_baseline_skips(r->params->baseline, result))
        error_set(&reason, ERROR_UNSUPPORTED, "the baseline skips it");
    if (!reason && r->lanes[l].timeouts >= MOST_TIMEOUTS)
        error_set(&reason, ERROR_UNSUPPORTED, "the kernel has timed out %d times", MOST_TIMEOUTS);
    if (reason) {
        json_object_update_new(result, bare_verdict(STATUS_SKIP, reason->message));
        record(r, l, result, &r->error);
        return NULL;
    }
    json_t *task = check_task(r->plan, lane, &c);
    json_object_set_new(task, "index", json_integer((json_int_t)index));
    if (r->lanes[l].failures < WARY_FAILURES)
        json_object_set_new(task, "wary", json_true());
    return task;
}

/* A worker keeps to its lane, so that a kernel is compiled once; only at the end do workers share one. */
static bool choose_lane(runner *r, unsigned worker)
{
    guint *l = &r->lane_of[worker], count = r->plan->lanes->len;
    if (*l < count && r->lanes[*l].next < lane_at(r, *l)->count)
        return true;
    for (int shared = 0; shared < 2; shared++)
        for (*l = 0; *l < count; ++*l)
            if ((shared || !r->lanes[*l].taken) && r->lanes[*l].next < lane_at(r, *l)->count)
                return r->lanes[*l].taken = true;
    return false;
}

static json_t *next_task(void *context, unsigned worker)
{
    runner *r = context;
    json_t *task = g_steal_pointer(&r->rerun[worker]);
    while (!task && !r->error && !pool_interrupted() && choose_lane(r, worker))
        task = task_for(r, r->lane_of[worker], r->lanes[r->lane_of[worker]].next++);
    json_object_set_new(task, "worker", json_integer(worker));
    return task;
}

static json_t *work(void *context, const json_t *task)
{
    return check_worker_do(&((runner *)context)->worker, task);
}

static void leave(void *context)
{
    check_worker_leave(&((runner *)context)->worker);
}

static size_t number(const json_t *task, const char *key)
{
    return (size_t)json_integer_value(json_object_get(task, key));
}

static bool finish(void *context, const json_t *task, pool_outcome outcome, json_t *reply, const char *cause,
                   GError **error)
{
    runner *r = context;
    if (json_object_get(reply, "error"))
        return fail(error, json_object_get(reply, "missing") ? ERROR_NO_DEVICE : ERROR_INPUT, "%s",
                    document_get_text(reply, "error"));
    size_t lane = number(task, "lane");
    r->lanes[lane].timeouts += outcome == POOL_TIMED_OUT;
    g_autoptr(json_t) result = new_result(lane_at(r, lane), number(task, "index"), document_get_text(task, "case"));
    json_object_update_new(result,
                           reply ? json_incref(reply)
                                 : bare_verdict(outcome == POOL_TIMED_OUT ? STATUS_TIMEOUT : STATUS_CRASH, cause));

    json_t *first = json_object_get(task, "first");
    if (first) {
        json_object_set_new(first, "flaky", json_boolean(!document_has_failed(result)));
        return record(r, lane, first, error);
    }
    if (!document_has_failed(result) || outcome == POOL_TIMED_OUT)
        return record(r, lane, result, error);
    json_t *again = r->rerun[number(task, "worker")] = json_deep_copy(task);
    json_object_set(again, "first", result);
    return true;
}

/* The first failure of a lane that the baseline does not expect and that is worth a second look. */
static size_t first_failure(const runner *r, const check_lane *lane)
{
    for (size_t index = lane->first; index < lane->first + lane->count; index++) {
        g_autoptr(json_t) result = check_journal_get(r->params->journal, index);
        if (result && r->params->baseline && !r->params->repro)
            check_baseline_judge(r->params->baseline, result);
        if (result && document_has_failed(result) && document_fails_run(result))
            return index;
    }
    return SIZE_MAX;
}

static bool investigate_all(runner *r, GError **error)
{
    const char *repro = r->params->repro;
    size_t found = 0;
    for (guint l = 0; l < r->plan->lanes->len && !pool_interrupted(); l++) {
        const check_lane *lane = lane_at(r, l);
        size_t index = r->lanes[l].failures || r->resumed ? first_failure(r, lane) : SIZE_MAX;
        if (index == SIZE_MAX)
            continue;
        /* The first goes into the folder itself, and the others into folders in it. */
        g_autofree char *folder = !repro || !lane->kernel ? NULL
                                  : found++ == 0          ? g_strdup(repro)
                                                 : g_strdup_printf("%s/%zu-%s", repro, found, lane->contract->op->name);
        if (!check_investigate(r->params, lane, index, folder, error))
            return false;
    }
    return true;
}

bool check_run(const check_run_params *params, GError **error)
{
    const check_plan *plan = params->worker.plan;
    g_autofree lane_state *lanes = g_new0(lane_state, plan->lanes->len);
    runner r = {params, params->worker, plan, lanes};
    for (size_t worker = 0; worker < POOL_MAX_JOBS; worker++)
        r.lane_of[worker] = G_MAXUINT;
    for (size_t index = 0; index < plan->count; index++) {
        r.total += is_mine(params, index);
        r.done += check_journal_has(params->journal, index);
    }
    r.resumed = r.done > 0;

    bool ok = pool_run(&(pool_params){params->jobs, params->worker.timeout, &r, next_task, work, leave, finish}, error);
    for (size_t worker = 0; worker < POOL_MAX_JOBS; worker++)
        json_decref(r.rerun[worker]);
    if (r.error)
        g_propagate_error(ok ? error : NULL, r.error);
    return ok && !r.error && investigate_all(&r, error);
}
