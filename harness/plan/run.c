#include "plan/run.h"

#include "base/memory.h"
#include "judge/trial.h"
#include "plan/worker.h"

/* A subject that hangs this often is not worth a timeout for each further case. */
enum { MOST_TIMEOUTS = 10 };

/* See plan_action.distrusts_damage. */
enum { DISTRUSTED_FAILURES = 4 };

static const double MEMORY_SHARE = 0.75;

/* What the run knows of one worker. */
typedef struct {
    const plan_job *first_job; /* that its process has served, or NULL if it has none */
    finished_test test;        /* under way if it has `results`; afterwards, the worker keeps to its `job` */
    bool one_by_one;           /* several subjects failed together, and each now runs alone, to find the culprit */
    bool rerunning;
    gint64 sent_at;
    double bytes; /* of host memory, that its task takes */
} assignment;

typedef struct {
    test_plan *plan;
    const plan_runner *runner;
    pool *pool;
    double memory;    /* that was available at the start */
    guint first_open; /* the jobs before it have handed out all their tests */
    assignment assigned[POOL_MAX_JOBS];
} run;

static bool has_tests_left(const plan_job *job)
{
    return job && job->next < job_count(job);
}

/* A worker keeps to its job, so that a kernel is compiled once. Only at the end do workers share one. */
static plan_job *choose_job(run *r, plan_job *current)
{
    if (has_tests_left(current))
        return current;
    while (r->first_open < r->plan->len && !has_tests_left(r->plan->pdata[r->first_open]))
        r->first_open++;
    plan_job *shared = NULL;
    for (guint i = r->first_open; i < r->plan->len; i++) {
        plan_job *job = r->plan->pdata[i];
        if (has_tests_left(job) && job->next == 0)
            return job;
        if (has_tests_left(job) && !job->serial && !shared)
            shared = job;
    }
    return shared;
}

bool plan_needs_strict(const op_def *op, op_edge edge)
{
    return edge && !op_demand_at(op, edge).always_fails;
}

static void count_failure(const finished_test *done, const test_subject *s, test_result *result)
{
    const op_case *c = &done->step.c;
    if (!result->edge)
        result->edge = c->shape.op->recipes[c->recipe].edge;
    bool needs_strict = plan_needs_strict(c->shape.op, result->edge);
    if (!result->replay)
        result->replay = s->type->replay(s, result->case_id, needs_strict);
    result->warned = needs_strict && !done->job->settings.strict;
    if (result->warned)
        result->status = STATUS_PASS;
    else
        done->job->failures++;
}

static bool finish(const run *r, assignment *a, GError **error)
{
    finished_test done = a->test;
    g_autoptr(GPtrArray) results = g_steal_pointer(&a->test.results);
    a->one_by_one = false;
    a->rerunning = false;
    for (guint i = 0; i < MIN(results->len, done.job->subjects->len); i++) {
        test_result *result = results->pdata[i];
        const test_subject *s = job_subject(done.job, i);
        if (status_failed(result->status))
            count_failure(&done, s, result);
    }
    return r->runner->take(r->runner->context, &done, error);
}

/* Makes a job's next test the worker's. If it needs no worker, it has its results at once. */
static void begin_test(const run *r, assignment *a, plan_job *job, size_t number)
{
    a->test = (finished_test){.job = job, .test = number, .results = result_array_new()};
    g_autoptr(GError) reason = NULL;
    if (job_step(job, number, &a->test.step, &reason) && job->timeouts >= MOST_TIMEOUTS)
        error_set(&reason, ERROR_UNSUPPORTED, "the kernel has timed out %d times", MOST_TIMEOUTS);
    const op_case *c = a->test.step.c.shape.op ? &a->test.step.c : NULL;
    op_edge edge = c ? c->shape.op->recipes[c->recipe].edge : OP_EDGE_NONE;
    if (!reason && op_edges_have(job_subject(job, 0)->contract->waived, edge))
        error_set(&reason, ERROR_UNSUPPORTED, "the kernel waives %s", op_edge_names[edge]);
    if (c && r->runner->skips) {
        g_autoptr(test_result) named = subject_result(job_subject(job, 0), c);
        const char *text = r->runner->skips(r->runner->context, named);
        if (text) {
            g_clear_error(&reason);
            error_set(&reason, ERROR_UNSUPPORTED, "%s", text);
        }
    }
    for (guint i = 0; reason && i < job->subjects->len; i++) {
        test_result *skipped = subject_result(job_subject(job, i), c);
        result_conclude(skipped, STATUS_SKIP, reason->message);
        g_ptr_array_add(a->test.results, skipped);
    }
}

/* Leaves the worker with a test under way, unless none is left. */
static bool find_test(run *r, assignment *a, GError **error)
{
    while (!a->test.results && !pool_interrupted()) {
        plan_job *job = choose_job(r, a->test.job);
        if (!job)
            break;
        a->test.job = job;
        size_t number = job->next++;
        if (r->runner->wants && !r->runner->wants(r->runner->context, job, number))
            continue;
        begin_test(r, a, job, number);
        if (a->test.results->len && !finish(r, a, error))
            return false;
    }
    return true;
}

static plan_task task_of(const assignment *a)
{
    const plan_job *job = a->test.job;
    return (plan_task){
        .test = a->test.test,
        .step = a->test.step,
        .settings = job->settings,
        .subjects = job_subject(job, a->one_by_one ? a->test.results->len : 0),
        .n_subjects = a->one_by_one ? 1 : job->subjects->len,
        .reused = a->test.reused,
    };
}

/* One process meets one driver. */
static bool can_serve(const assignment *a, const plan_job *job)
{
    if (!a->first_job || a->first_job == job)
        return true;
    return !job->fresh &&
           g_str_equal(job_subject(a->first_job, 0)->device.info.id, job_subject(job, 0)->device.info.id);
}

/* Each worker sees that its own case fits, but several large ones that start together would not. */
static bool must_wait_for_memory(const run *r, double bytes)
{
    double taken = 0;
    for (size_t worker = 0; worker < pool_size(r->pool); worker++)
        taken += pool_is_idle(r->pool, worker) ? 0 : r->assigned[worker].bytes;
    return bytes > 0 && taken > 0 && taken + bytes > r->memory * MEMORY_SHARE;
}

/* A case that fits none of its subjects is skipped before its data is made. */
static double bytes_needed(const finished_test *test)
{
    for (guint i = 0; i < test->job->subjects->len; i++)
        if (subject_fits(job_subject(test->job, i), &test->step.c.shape, NULL))
            return trial_case_footprint(&test->step.c);
    return 0;
}

static bool hand_out(run *r, size_t worker, GError **error)
{
    assignment *a = &r->assigned[worker];
    if (!find_test(r, a, error))
        return false;
    if (!a->test.results)
        return true;
    double bytes = bytes_needed(&a->test);
    if (must_wait_for_memory(r, bytes))
        return true;
    a->bytes = bytes;
    a->sent_at = g_get_monotonic_time();
    if (!can_serve(a, a->test.job)) {
        pool_dismiss(r->pool, worker);
        a->first_job = NULL;
    }
    if (!a->first_job)
        a->first_job = a->test.job;
    a->test.reused = a->first_job != a->test.job;
    plan_task task = task_of(a);
    g_autoptr(json_t) json = worker_task_to_json(&task);
    return pool_send(r->pool, worker, json, error);
}

static GPtrArray *results_of(const pool_reply *reply, const plan_task *task, GError **error)
{
    if (reply->answer)
        return worker_read_answer(reply->answer);
    g_autoptr(GPtrArray) results = result_array_new();
    for (size_t i = 0; i < task->n_subjects; i++) {
        test_result *result = subject_result(&task->subjects[i], &task->step.c);
        g_ptr_array_add(results, result);
        if (!task_conclude(&task->settings, reply->error, result, error))
            return NULL;
        if (reply->outcome == POOL_TIMED_OUT)
            result->status = STATUS_TIMEOUT;
    }
    return g_steal_pointer(&results);
}

static void add_whereabouts(const pool_reply *reply, const GPtrArray *results)
{
    for (guint i = 0; i < results->len; i++) {
        test_result *result = results->pdata[i];
        if (result->status != STATUS_CRASH && result->status != STATUS_TIMEOUT)
            continue;
        result->phase = reply->phase;
        result->backtrace = g_strdupv(reply->backtrace);
    }
}

/* A lost device is of no use, and after a stray write neither may be the process. */
static bool spoils_worker(const finished_test *test, const test_result *result)
{
    if (result->status == STATUS_CRASH || result->status == STATUS_TIMEOUT)
        return true;
    return result->gate == GATE_INTEGRITY && test->step.action->distrusts_damage &&
           test->job->failures < DISTRUSTED_FAILURES;
}

/* A test that is still under way after this goes to its worker again. */
static bool take_reply(run *r, const pool_reply *reply, GError **error)
{
    assignment *a = &r->assigned[reply->worker];
    finished_test *test = &a->test;
    plan_task task = task_of(a);
    g_autoptr(GPtrArray) results = results_of(reply, &task, error);
    if (!results)
        return false;
    add_whereabouts(reply, results);
    const test_result *result = results->pdata[0];
    test->seconds += (double)(g_get_monotonic_time() - a->sent_at) / G_USEC_PER_SEC;
    test->lost = reply->outcome != POOL_ANSWERED;
    test->job->timeouts += reply->outcome == POOL_TIMED_OUT;
    if (spoils_worker(test, result)) {
        pool_kill(r->pool, reply->worker);
        a->first_job = NULL;
    }

    if (a->rerunning) {
        test_result *first = test->results->pdata[0];
        first->rerun = true;
        first->flaky = !status_failed(result->status);
        return finish(r, a, error);
    }
    if (reply->error && status_failed(result->status) && task.n_subjects > 1) {
        a->one_by_one = true;
        return true;
    }
    a->rerunning = r->runner->reruns && status_failed(result->status) && result->status != STATUS_TIMEOUT;
    g_ptr_array_extend_and_steal(test->results, g_steal_pointer(&results));
    if (a->rerunning || test->results->len < test->job->subjects->len)
        return true;
    return finish(r, a, error);
}

static bool work_through(run *r, GError **error)
{
    while (true) {
        for (size_t worker = 0; worker < pool_size(r->pool); worker++)
            if (pool_is_idle(r->pool, worker) && !hand_out(r, worker, error))
                return false;
        g_auto(pool_reply) reply = {0};
        if (!pool_wait(r->pool, &reply))
            return true;
        if (!take_reply(r, &reply, error))
            return false;
    }
}

bool plan_run(test_plan *plan, const plan_runner *runner, GError **error)
{
    static const plan_action *const only_judge[] = {&action_judge, NULL};
    g_autoptr(plan_worker) worker = worker_new(runner->actions ? runner->actions : only_judge);
    for (guint j = 0; j < plan->len; j++) {
        const plan_job *job = plan->pdata[j];
        for (guint s = 0; s < job->subjects->len; s++)
            worker_add_subject(worker, job_subject(job, s));
    }
    g_autofree run *r = g_new0(run, 1);
    r->plan = plan;
    r->runner = runner;
    r->memory = (double)memory_available();
    r->pool = pool_new(runner->workers, worker_service(worker));
    bool ok = work_through(r, error);
    bool closed = pool_close(r->pool, ok ? error : NULL);
    for (size_t i = 0; i < POOL_MAX_JOBS; i++)
        g_clear_pointer(&r->assigned[i].test.results, g_ptr_array_unref);
    return ok && closed;
}
