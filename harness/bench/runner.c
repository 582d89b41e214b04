#include "bench/runner.h"

#include "check/pool.h"
#include "judge/judge.h"
#include "op/shape.h"
#include "report/document.h"

/* What one worker is on. */
typedef struct {
    bench_job *job;
    /* After a failure among several kernels, each runs alone, to find the culprit. These are their results so far. */
    json_t *alone;
} seat;

typedef struct {
    bench_runner runner;
    enum { CEILINGS_WANTED, CEILINGS_UNDER_WAY, CEILINGS_DONE } ceilings;
    seat seats[POOL_MAX_JOBS];

    /* In the worker. */
    launcher *launcher;
    rig *rig;
} run;

bench_job *bench_job_new(const op_shape *shape)
{
    return g_memdup2(&(bench_job){*shape, g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free)},
                     sizeof(bench_job));
}

void bench_job_free(bench_job *job)
{
    if (!job)
        return;
    g_ptr_array_unref(job->kernels);
    g_free(job->skip);
    g_free(job);
}

/* The worker's side. */

/* A name may stand for a kernel in each language, so the hash picks. A path may hold any bytes. */
static bool add_kernel(GPtrArray *kernels, const json_t *wanted, const op_def *op, GError **error)
{
    g_autofree char *spec = g_strcompress(document_get_text(wanted, "spec"));
    g_autoptr(GPtrArray) found = kernel_find(spec, op, error);
    for (guint i = 0; found && i < found->len; i++)
        if (g_str_equal(((kernel *)found->pdata[i])->hash, document_get_text(wanted, "hash"))) {
            g_ptr_array_add(kernels, g_ptr_array_steal_index(found, i));
            return true;
        }
    return found && fail(error, ERROR_INPUT, "%s changed while it was being timed", spec);
}

static json_t *do_job(run *r, const json_t *task, GError **error)
{
    const op_def *op = op_find(document_get_text(task, "op"), error);
    op_shape shape;
    if (!op || !op_shape_make(&shape, op, error, "%s", document_get_text(task, "shape")))
        return NULL;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    const json_t *wanted = json_object_get(task, "kernels");
    for (size_t i = 0; i < json_array_size(wanted); i++)
        if (!add_kernel(kernels, json_array_get(wanted, i), op, error))
            return NULL;
    rig_options options = r->runner.options;
    options.forgiving = json_is_true(json_object_get(task, "forgiving"));
    return rig_measure(r->rig, &shape, kernels, &options, error);
}

static json_t *do_task(run *r, const json_t *task, GError **error)
{
    if (!r->launcher) {
        if (!(r->launcher = launcher_open(r->runner.device, error)))
            return NULL;
        r->rig = rig_new(r->launcher);
    }
    if (json_object_get(task, "op"))
        return do_job(r, task, error);
    rig_options *options = &r->runner.options;
    return rig_measure_ceilings(r->rig, options, error) ? ceilings_json(&options->ceilings) : NULL;
}

static json_t *work(void *context, const json_t *task)
{
    g_autoptr(GError) error = NULL;
    json_t *answer = do_task(context, task, &error);
    if (answer)
        return json_pack("{so}", "answer", answer);
    return json_pack("{si so sb}", "code", error->code, "message", document_text(error->message), "retire", true);
}

static void leave(void *context)
{
    run *r = context;
    rig_free(r->rig);
    launcher_free(r->launcher);
}

/* The caller's side. */

static json_t *job_task(const seat *s, unsigned worker)
{
    size_t first = json_array_size(s->alone), end = s->alone ? first + 1 : s->job->kernels->len;
    json_t *kernels = json_array();
    for (size_t i = first; i < end; i++) {
        const kernel *k = s->job->kernels->pdata[i];
        g_autofree char *spec = g_strescape(k->spec, NULL);
        json_array_append_new(kernels, json_pack("{ss ss}", "spec", spec, "hash", k->hash));
    }
    g_autofree char *shape = op_shape_text(&s->job->shape, ',');
    return json_pack("{si ss ss so sb}", "seat", worker, "op", s->job->shape.op->name, "shape", shape, "kernels",
                     kernels, "forgiving", s->job->forgiving);
}

static json_t *untimed(const run *r, const bench_job *job, size_t index, test_status status, const char *message)
{
    json_t *result = rig_result(&job->shape, r->runner.options.seed, job->kernels->pdata[index], r->runner.device);
    json_object_set_new(result, "status", json_string(status_names[status]));
    json_object_set_new(result, "message", document_text(message));
    return result;
}

/* Ends the jobs at the head of the queue that need no device. */
static bool pass_over_skips(const run *r, GError **error)
{
    for (const bench_job *head; (head = g_queue_peek_head(r->runner.jobs)) && head->skip;) {
        g_autoptr(bench_job) job = g_queue_pop_head(r->runner.jobs);
        g_autoptr(json_t) results = json_array();
        for (size_t i = 0; i < job->kernels->len; i++)
            json_array_append_new(results, untimed(r, job, i, STATUS_SKIP, job->skip));
        if (!r->runner.done(r->runner.context, job, results, error))
            return false;
    }
    return true;
}

static json_t *next(void *context, unsigned worker)
{
    run *r = context;
    seat *s = &r->seats[worker];
    const bench_job *head = g_queue_peek_head(r->runner.jobs);
    if (r->ceilings == CEILINGS_UNDER_WAY || (!s->job && (!head || head->skip)))
        return NULL;
    if (r->ceilings == CEILINGS_WANTED) {
        r->ceilings = CEILINGS_UNDER_WAY;
        r->runner.starting(r->runner.context, NULL);
        return json_object();
    }
    if (!s->job)
        s->job = g_queue_pop_head(r->runner.jobs);
    r->runner.starting(r->runner.context, s->job);
    return job_task(s, worker);
}

static bool take_results(const run *r, seat *s, json_t *results, GError **error)
{
    if (s->alone && json_array_extend(s->alone, results) == 0 && json_array_size(s->alone) < s->job->kernels->len)
        return true;
    g_autoptr(json_t) all = s->alone ? g_steal_pointer(&s->alone) : json_incref(results);
    g_autoptr(bench_job) job = g_steal_pointer(&s->job);
    return r->runner.done(r->runner.context, job, all, error) && pass_over_skips(r, error);
}

static bool take_failure(const run *r, seat *s, test_status status, const char *cause, GError **error)
{
    if (r->ceilings != CEILINGS_DONE)
        return fail(error, ERROR_DEVICE, "%s failed while its ceilings were measured: %s", r->runner.device->id, cause);
    if (!s->alone && s->job->kernels->len > 1) {
        s->alone = json_array();
        return true;
    }
    g_autoptr(json_t) results = json_pack("[o]", untimed(r, s->job, json_array_size(s->alone), status, cause));
    return take_results(r, s, results, error);
}

static bool finish(void *context, const json_t *task, pool_outcome outcome, json_t *reply, const char *cause,
                   GError **error)
{
    run *r = context;
    seat *s = &r->seats[json_integer_value(json_object_get(task, "seat"))];
    if (outcome != POOL_DONE)
        return take_failure(r, s, outcome == POOL_TIMED_OUT ? STATUS_TIMEOUT : STATUS_CRASH, cause, error);
    json_t *answer = json_object_get(reply, "answer");
    if (!answer) {
        error_code code = (error_code)json_integer_value(json_object_get(reply, "code"));
        const char *message = document_get_text(reply, "message");
        return code == ERROR_DEVICE ? take_failure(r, s, STATUS_CRASH, message, error)
                                    : fail(error, code, "%s", message);
    }
    if (r->ceilings == CEILINGS_DONE)
        return take_results(r, s, answer, error);
    r->ceilings = CEILINGS_DONE;
    r->runner.options.ceilings = ceilings_from_json(answer);
    r->runner.measured(r->runner.context, &r->runner.options.ceilings);
    return true;
}

bool bench_run(const bench_runner *runner, GError **error)
{
    run r = {.runner = *runner};
    const pool_params pool = {.jobs = runner->options.check_only ? MAX(runner->workers, 1) : 1,
                              .timeout = runner->timeout,
                              .context = &r,
                              .next = next,
                              .work = work,
                              .leave = leave,
                              .finish = finish};
    bool ok = pass_over_skips(&r, error) && pool_run(&pool, error);
    for (seat *s = r.seats; s < r.seats + POOL_MAX_JOBS; s++) {
        bench_job_free(s->job);
        json_decref(s->alone);
    }
    return ok;
}
