#include "mutate/run.h"

#include "judge/kernel_subject.h"
#include "mutate/actions.h"
#include "mutate/tolerance_rule.h"
#include "plan/run.h"

typedef struct {
    test_plan *plan;
    const reporter *out;
    double timeout;
    const char *counted; /* what `done` counts */
    size_t done, total;
} mutate_pass;

static void show_progress(mutate_pass *pass, const mutate_target *t)
{
    pass->done++;
    report(pass->out, REPORT_PROGRESS, "%zu/%zu %s  %s", pass->done, pass->total, pass->counted, t->title);
}

static plan_job *add_job(const mutate_pass *pass, const mutate_target *t, const kernel *k, void *owner)
{
    test_subject s = subject_of_kernel(k, t->device);
    s.self = t;
    s.number = t->number;
    plan_job *job = plan_add(pass->plan, job_new());
    job_add_subject(job, s);
    job_share_steps(job, t->steps);
    job->settings.seconds = sanitized_seconds(pass->timeout);
    job->owner = owner;
    return job;
}

/* A crash or a hang fails every rule. */
static uint32_t objections_in(const GPtrArray *results)
{
    uint32_t objections = results->len == RULE_COUNT ? 0 : ALL_RULES;
    for (guint rule = 0; rule < results->len; rule++)
        if (((const test_result *)results->pdata[rule])->status != STATUS_PASS)
            objections |= 1U << rule;
    return objections;
}

static bool take_unmutated(void *context, const finished_test *done, GError **error)
{
    mutate_target *t = done->job->owner;
    const test_result *r = done->results->pdata[0];
    show_progress(context, t);
    t->overreads |= r->edge == OP_EDGE_OVERREAD;
    if (done->results->len == RULE_COUNT)
        *mutate_trust_at(t, done->test) = ALL_RULES & ~objections_in(done->results);
    else if (!status_failed(r->status))
        *mutate_trust_at(t, done->test) = r->status == STATUS_PASS && (!r->warned || r->edge == OP_EDGE_OVERREAD);
    else
        return fail(error, ERROR_WRONG, "the unmutated %s must pass first, but on %s its status for %s is %s: %s",
                    t->kernel->spec, t->device->id, r->case_id, status_names[r->status], r->message);
    return true;
}

static void plan_unmutated(mutate_pass *pass, mutate_target *t)
{
    bool has_open_mutant = false;
    for (guint i = 0; i < t->mutants->len; i++)
        has_open_mutant |= !((const planted_mutant *)t->mutants->pdata[i])->outcome.settled;
    if (!t->device || !has_open_mutant)
        return;
    for (guint i = 0; i < t->steps->len; i++) {
        plan_step *step = mutate_step_at(t, i);
        if (i >= t->n_cases)
            step->action = &action_mutant_rules;
        else
            step->action = step->action == &action_sanitize ? &action_mutant_sanitizer : &action_mutant_gates;
    }
    pass->total += job_count(add_job(pass, t, t->kernel, t));
}

/* Keeps the steps that the unmutated kernel passed and, if a case is left, adds the comparison of code. */
static void keep_trusted_steps(mutate_target *t)
{
    for (guint i = t->steps->len; i-- > 0;) {
        if (*mutate_trust_at(t, i))
            continue;
        t->n_cases -= i < t->n_cases;
        g_array_remove_index(t->steps, i);
        g_array_remove_index(t->trusted, i);
    }
    if (t->n_cases == 0)
        return;
    plan_step comparison = {.action = &action_mutant_differs, .c = mutate_step_at(t, 0)->c};
    g_array_insert_val(t->steps, MIN(t->n_cases, MUTATE_QUICK_CASES), comparison);
    g_array_insert_vals(t->trusted, MIN(t->n_cases, MUTATE_QUICK_CASES), &(uint32_t){1}, 1);
}

static plan_job *start_mutant(const mutate_pass *pass, planted_mutant *p)
{
    g_autoptr(kernel) mutated = mutant_apply(p->mutant, p->target->kernel);
    plan_job *job = add_job(pass, p->target, mutated, p);
    job->serial = true;
    job->settings.if_rejected = STATUS_SKIP;
    job->settings.strict = true;
    bool meets_rules = job_listed_step(job, job_count(job) - 1)->action == &action_mutant_rules;
    planted_mutant_set(p, (mutant_outcome){.fate = FATE_SURVIVED, .met_rules = meets_rules, .job = job});
    return job;
}

static void settle_early(planted_mutant *p, mutant_fate fate, const char *message)
{
    planted_mutant_set(p, (mutant_outcome){.settled = true, .fate = fate, .message = g_strdup(message)});
}

static void plan_mutants(mutate_pass *pass, mutate_target *t)
{
    keep_trusted_steps(t);
    for (guint i = 0; i < t->mutants->len; i++) {
        planted_mutant *p = t->mutants->pdata[i];
        if (p->outcome.settled)
            continue;
        if (t->n_cases)
            start_mutant(pass, p);
        else
            settle_early(p, FATE_SKIPPED,
                         t->device ? "the unmutated kernel can be judged on none of the cases" : t->refusal);
    }
    pass->total = pass->plan->len;
}

/* Whether a step can still tell something about the job's mutant. */
static bool is_telling(void *context G_GNUC_UNUSED, const plan_job *job, size_t test)
{
    const planted_mutant *p = job->owner;
    if (p->outcome.job != job)
        return false;
    if (job_listed_step(job, test)->action == &action_mutant_rules)
        return *mutate_trust_at(p->target, test) & ~p->outcome.objections;
    return p->outcome.fate != FATE_CAUGHT;
}

static void note_finding(planted_mutant *p, const finished_test *done)
{
    const test_result *r = done->results->pdata[0];
    bool compared = done->step.action == &action_mutant_differs;
    if (r->status == STATUS_SKIP && done->step.c.shape.op->recipes[done->step.c.recipe].tiled && !compared)
        return; /* the driver's loop limit, or a lack of memory */
    if (r->status == STATUS_SKIP) {
        settle_early(p, compared ? FATE_EQUIVALENT : FATE_INVALID, r->message);
    } else if (done->step.action == &action_mutant_rules) {
        p->outcome.objections |= objections_in(done->results);
    } else if (r->status != STATUS_PASS && !compared && !(r->edge == OP_EDGE_OVERREAD && p->target->overreads)) {
        const char *gate = sanitized_is_finding(r) ? "sanitizer" : gate_names[r->gate];
        p->outcome.fate = FATE_CAUGHT;
        p->outcome.caught_by = g_strdup(r->gate ? gate : status_names[r->status]);
        p->outcome.case_id = g_strdup(r->case_id);
        p->outcome.message = g_strdup(r->message);
    }
}

static bool take_mutant(void *context, const finished_test *done, GError **error G_GNUC_UNUSED)
{
    mutate_pass *pass = context;
    planted_mutant *p = done->job->owner;
    test_status status = ((const test_result *)done->results->pdata[0])->status;
    if ((status == STATUS_CRASH || status == STATUS_TIMEOUT) && done->reused) {
        start_mutant(pass, p)->fresh = true;
        return true;
    }
    note_finding(p, done);
    for (size_t later = done->test + 1; later < job_count(done->job); later++)
        if (is_telling(pass, done->job, later))
            return true;
    p->outcome.settled = true;
    show_progress(pass, p->target);
    return true;
}

bool mutate_run_targets(const GPtrArray *targets, pool_options workers, const reporter *out, GError **error)
{
    const plan_action *const actions[] = {&action_mutant_gates, &action_mutant_sanitizer, &action_mutant_rules,
                                          &action_mutant_differs, NULL};
    g_autoptr(test_plan) unmutated = plan_new(), mutated = plan_new();
    mutate_pass pass = {.plan = unmutated, .out = out, .timeout = workers.timeout, .counted = "unmutated runs"};
    plan_runner runner = {.workers = workers, .actions = actions, .context = &pass, .take = take_unmutated};
    for (guint i = 0; i < targets->len; i++)
        plan_unmutated(&pass, targets->pdata[i]);
    if (!plan_run(unmutated, &runner, error))
        return false;

    pass = (mutate_pass){.plan = mutated, .out = out, .timeout = workers.timeout, .counted = "mutants"};
    for (guint i = 0; i < targets->len && !pool_interrupted(); i++)
        plan_mutants(&pass, targets->pdata[i]);
    runner.wants = is_telling;
    runner.take = take_mutant;
    return plan_run(mutated, &runner, error);
}
