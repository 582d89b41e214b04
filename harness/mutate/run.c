#include "mutate/run.h"

#include "check/pool.h"
#include "mutate/tolerance_rule.h"
#include "mutate/worker.h"
#include "report/document.h"

/* Most mutants fail sooner than this, and are spared the optimiser. */
enum { CASES_BEFORE_COMPARING = 24 };

/* One worker's process, and the mutant that it is busy with. */
typedef struct {
    const dev_info *device;
    int home;  /* a new one makes a new process */
    bool used; /* by an earlier mutant */
    guint target, mutant, step, passes;
    unsigned objections;
    json_t *result; /* so far; NULL while it has no mutant */
} seat;

typedef struct {
    const mutate_params *params;
    mutate_worker *worker;
    guint target, item; /* the next step or mutant to hand out */
    size_t done, total;
    seat seats[POOL_MAX_JOBS];
} runner;

static mutate_target *target_at(const runner *r, size_t index)
{
    return r->params->targets->pdata[index];
}

static bool is_pending(const mutate_target *t, guint index)
{
    return !json_object_get(t->results, ((const mutant *)t->mutants->pdata[index])->name);
}

static size_t count_pending(const mutate_target *t)
{
    return t->mutants->len - json_object_size(t->results);
}

static void renew(seat *s)
{
    s->home++;
    s->used = false;
}

static json_t *new_task(runner *r, unsigned worker, guint target, guint step)
{
    seat *s = &r->seats[worker];
    if (s->device != target_at(r, target)->device)
        renew(s);
    s->device = target_at(r, target)->device;
    return json_pack("{si si si si}", "seat", worker, "home", s->home, "target", target, "step", step);
}

static void report_progress(runner *r, const mutate_target *t, bool unmutated)
{
    r->done++;
    if (r->params->progress)
        r->params->progress(t, unmutated, r->done, r->total);
}

static json_t *next_unmutated(void *context, unsigned worker)
{
    runner *r = context;
    for (; r->target < r->params->targets->len; r->target++, r->item = 0)
        if (count_pending(target_at(r, r->target)) && r->item < target_at(r, r->target)->steps->len)
            return new_task(r, worker, r->target, r->item++);
    return NULL;
}

static const char *status_of(pool_outcome outcome, const json_t *reply)
{
    return outcome == POOL_DONE ? document_get_text(reply, "status") : outcome == POOL_CRASHED ? "crash" : "timeout";
}

static int integer_in(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static bool finish_unmutated(void *context, const json_t *task, pool_outcome outcome, json_t *reply, const char *cause,
                             GError **error)
{
    runner *r = context;
    const mutate_target *t = target_at(r, integer_in(task, "target"));
    mutate_step *step = mutate_step_at(t, integer_in(task, "step"));
    const char *status = status_of(outcome, reply), *message = cause ? cause : document_get_text(reply, "message");
    report_progress(r, t, true);
    if (json_object_get(reply, "objections"))
        step->trusted = ALL_RULES & ~integer_in(reply, "objections");
    else if (g_str_equal(status, "pass"))
        step->trusted = 1;
    else if (g_str_equal(status, "invalid"))
        return fail(error, ERROR_INPUT, "%s", message);
    else if (!g_str_equal(status, "skip")) {
        g_autofree char *id = op_case_id(&step->c);
        return fail(error, ERROR_WRONG, "the unmutated %s must pass first, but on %s its status for %s is %s: %s",
                    t->kernel->spec, t->device->id, id, status, message);
    }
    return true;
}

/* Moves to the first step from `from` that can still tell something. False if there is none. */
static bool seek(seat *s, const mutate_target *t, guint from)
{
    bool caught = json_object_get(s->result, "caught_by");
    for (s->step = from; s->step < t->steps->len; s->step++) {
        const mutate_step *step = mutate_step_at(t, s->step);
        if (step->for_rivals ? step->trusted & ~s->objections : step->trusted && !caught)
            return true;
    }
    return false;
}

static void start_mutant(seat *s, const mutate_target *t)
{
    json_decref(s->result);
    s->result = json_pack("{ss}", "fate", "survived");
    s->objections = s->passes = 0;
    seek(s, t, 0);
}

static bool take_mutant(runner *r, seat *s)
{
    for (; r->target < r->params->targets->len; r->target++, r->item = 0)
        for (const mutate_target *t = target_at(r, r->target); r->item < t->mutants->len; r->item++)
            if (is_pending(t, r->item)) {
                s->target = r->target;
                s->mutant = r->item++;
                start_mutant(s, t);
                return true;
            }
    return false;
}

static json_t *next_mutant(void *context, unsigned worker)
{
    runner *r = context;
    seat *s = &r->seats[worker];
    if (!s->result && !take_mutant(r, s))
        return NULL;
    const mutate_target *t = target_at(r, s->target);
    bool last_case = !mutate_step_at(t, s->step)->for_rivals && mutate_step_at(t, s->step + 1)->for_rivals;
    bool compare = s->passes == CASES_BEFORE_COMPARING || (s->passes < CASES_BEFORE_COMPARING && last_case);
    json_t *task = new_task(r, worker, s->target, s->step);
    json_object_update_new(task, json_pack("{si sb sb}", "mutant", s->mutant, "control", s->used, "compare",
                                           compare && !mutate_step_at(t, s->step)->for_rivals));
    return task;
}

static void settle(runner *r, seat *s)
{
    const mutate_target *t = target_at(r, s->target);
    json_object_set_new(t->results, ((const mutant *)t->mutants->pdata[s->mutant])->name, g_steal_pointer(&s->result));
    report_progress(r, t, false);
}

static void settle_as(runner *r, seat *s, const char *fate, const char *message)
{
    json_decref(s->result);
    s->result = json_pack("{ss so}", "fate", fate, "message", document_text(message));
    settle(r, s);
}

static void note_failure(seat *s, const mutate_step *step, const json_t *reply, const char *status, const char *message)
{
    if (step->for_rivals) {
        s->objections |= json_object_get(reply, "objections") ? integer_in(reply, "objections") : ALL_RULES;
        return;
    }
    g_autofree char *id = op_case_id(&step->c);
    const char *gate = document_get_text(reply, "gate");
    json_object_update_new(s->result, json_pack("{ss ss ss so}", "fate", "caught", "caught_by", *gate ? gate : status,
                                                "case", id, "message", document_text(message)));
}

static bool finish_mutant(void *context, const json_t *task, pool_outcome outcome, json_t *reply, const char *cause,
                          GError **error G_GNUC_UNUSED)
{
    runner *r = context;
    seat *s = &r->seats[integer_in(task, "seat")];
    const mutate_target *t = target_at(r, s->target);
    const char *status = status_of(outcome, reply), *message = cause ? cause : document_get_text(reply, "message");
    bool broke = outcome != POOL_DONE || g_str_equal(status, "crash"), was_used = s->used;
    if (broke || json_is_true(json_object_get(reply, "tainted"))) {
        renew(s);
        if (was_used) {
            start_mutant(s, t);
            return true;
        }
    }

    s->passes++;
    if (g_str_equal(status, "invalid") || g_str_equal(status, "skip")) {
        settle_as(r, s, "invalid", message);
    } else if (json_is_true(json_object_get(reply, "same_code"))) {
        settle_as(r, s, "equivalent", "its optimised code is the unmutated kernel's");
    } else {
        if (!g_str_equal(status, "pass"))
            note_failure(s, mutate_step_at(t, s->step), reply, status, message);
        if (seek(s, t, s->step + 1))
            return true;
        json_t *rules = json_object();
        for (int rule = 0; rule < RULE_COUNT; rule++)
            json_object_set_new(rules, tolerance_rule_names[rule], json_boolean(s->objections >> rule & 1));
        json_object_set_new(s->result, "rules", rules);
        settle(r, s);
    }
    s->used = !broke;
    return true;
}

static json_t *work(void *context, const json_t *task)
{
    return mutate_worker_do(((runner *)context)->worker, task);
}

static void leave(void *context)
{
    g_clear_pointer(&((runner *)context)->worker, mutate_worker_free);
}

static bool passes_a_case(const mutate_target *t)
{
    for (guint i = 0; i < t->steps->len; i++)
        if (!mutate_step_at(t, i)->for_rivals && mutate_step_at(t, i)->trusted)
            return true;
    return false;
}

static void skip_all(mutate_target *t, const char *reason)
{
    for (guint i = 0; i < t->mutants->len; i++)
        if (is_pending(t, i))
            json_object_set_new(t->results, ((const mutant *)t->mutants->pdata[i])->name,
                                json_pack("{ss so}", "fate", "skipped", "message", document_text(reason)));
}

bool mutate_run(const mutate_params *params, GError **error)
{
    g_autoptr(mutate_worker) worker = mutate_worker_new(params->targets);
    g_autofree runner *r = g_new(runner, 1);
    *r = (runner){params, worker};
    for (guint i = 0; i < params->targets->len; i++)
        r->total += count_pending(target_at(r, i)) ? target_at(r, i)->steps->len : 0;
    if (!pool_run(&(pool_params){params->jobs, params->timeout, r, next_unmutated, work, leave, finish_unmutated},
                  error))
        return false;
    if (pool_interrupted())
        return true;

    *r = (runner){params, worker};
    for (guint i = 0; i < params->targets->len; i++) {
        mutate_target *t = target_at(r, i);
        if (!passes_a_case(t))
            skip_all(t, t->device ? "the unmutated kernel can be judged on none of the cases" : t->refusal);
        r->total += count_pending(t);
    }
    bool ok =
        pool_run(&(pool_params){params->jobs, params->timeout, r, next_mutant, work, leave, finish_mutant}, error);
    for (size_t i = 0; i < G_N_ELEMENTS(r->seats); i++)
        json_decref(r->seats[i].result);
    return ok;
}
