#include "mutate/run.h"

#include "judge/kernel_subject.h"
#include "mutate/actions.h"
#include "mutate/tolerance_rule.h"
#include "plan/run.h"

/* Most mutants fail sooner than this, and are spared the optimiser. */
enum { CASES_BEFORE_COMPARING = 25 };

typedef struct {
    test_plan *plan;
    const reporter *out;
    const char *counted; /* what `done` counts */
    size_t done, total;
} mutate_pass;

static const plan_step *step_at(const mutate_target *t, size_t index)
{
    return &g_array_index(t->steps, plan_step, index);
}

static bool has_open_outcome(const mutate_target *t)
{
    for (guint i = 0; i < t->outcomes->len; i++)
        if (!mutate_outcome_at(t, i)->settled)
            return true;
    return false;
}

static void show_progress(mutate_pass *pass, const mutate_target *t)
{
    pass->done++;
    report(pass->out, REPORT_PROGRESS, "%zu/%zu %s  %s/%s", pass->done, pass->total, pass->counted,
           t->kernel->contract.op->name, t->kernel->name);
}

/* The number tells the subjects of two targets apart, which may have the same kernel. */
static plan_job *add_job(test_plan *plan, mutate_target *t, const kernel *k, unsigned target_number)
{
    test_subject s = subject_of_kernel(k, t->device);
    s.self = t;
    s.number = target_number;
    plan_job *job = plan_add(plan, job_new());
    job_add_subject(job, s);
    job_share_steps(job, t->steps);
    job->owner = t;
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
    const mutate_target *t = done->job->owner;
    const test_result *r = done->results->pdata[0];
    show_progress(context, t);
    if (done->results->len == RULE_COUNT)
        *mutate_trust_at(t, done->test) = ALL_RULES & ~objections_in(done->results);
    else if (!status_failed(r->status))
        *mutate_trust_at(t, done->test) = r->status == STATUS_PASS;
    else
        return fail(error, ERROR_WRONG, "the unmutated %s must pass first, but on %s its status for %s is %s: %s",
                    t->kernel->spec, t->device->id, r->case_id, status_names[r->status], r->message);
    return true;
}

static void plan_unmutated(mutate_pass *pass, mutate_target *t, unsigned target_number)
{
    if (!t->device)
        return;
    plan_job *job = add_job(pass->plan, t, t->kernel, target_number);
    for (guint i = 0; i < t->cases->len; i++) {
        const plan_step *listed = &g_array_index(t->cases, plan_step, i);
        job_add_step(job, &action_mutant_gates, &listed->c, listed->repeats);
    }
    for (guint i = 0; i < t->shapes->len; i++)
        job_add_step(job, &action_mutant_rules, &g_array_index(t->shapes, op_case, i), 0);
    g_array_set_size(t->trusted, t->steps->len);
    pass->total += t->steps->len;
}

/* Keeps the steps that the unmutated kernel passed, and adds the comparison of code. False if no case is left. */
static bool keep_trusted_steps(mutate_target *t)
{
    size_t cases = 0;
    for (guint i = t->steps->len; i-- > 0;) {
        if (*mutate_trust_at(t, i)) {
            cases += step_at(t, i)->action == &action_mutant_gates;
        } else {
            g_array_remove_index(t->steps, i);
            g_array_remove_index(t->trusted, i);
        }
    }
    if (cases == 0)
        return false;
    plan_step comparison = {.action = &action_mutant_differs, .c = step_at(t, 0)->c};
    g_array_insert_val(t->steps, MIN(cases, CASES_BEFORE_COMPARING), comparison);
    g_array_insert_vals(t->trusted, MIN(cases, CASES_BEFORE_COMPARING), &(uint32_t){1}, 1);
    return true;
}

static plan_job *start_mutant(test_plan *plan, mutate_target *t, size_t index, unsigned target_number)
{
    g_autoptr(kernel) mutated = mutant_apply(t->mutants->pdata[index], t->kernel);
    plan_job *job = add_job(plan, t, mutated, target_number);
    job->number = index;
    job->serial = true;
    job->settings.if_rejected = STATUS_SKIP;
    mutant_outcome_clear(mutate_outcome_at(t, index));
    *mutate_outcome_at(t, index) = (mutant_outcome){.fate = FATE_SURVIVED, .met_rules = true, .job = job};
    return job;
}

static void settle_early(mutant_outcome *outcome, mutant_fate fate, const char *message)
{
    mutant_outcome_clear(outcome);
    *outcome = (mutant_outcome){.settled = true, .fate = fate, .message = g_strdup(message)};
}

static void plan_mutants(mutate_pass *pass, mutate_target *t, unsigned target_number)
{
    bool has_cases = keep_trusted_steps(t);
    for (guint i = 0; i < t->outcomes->len; i++) {
        if (mutate_outcome_at(t, i)->settled)
            continue;
        if (has_cases)
            start_mutant(pass->plan, t, i, target_number);
        else
            settle_early(mutate_outcome_at(t, i), FATE_SKIPPED,
                         t->device ? "the unmutated kernel can be judged on none of the cases" : t->refusal);
        pass->total += has_cases;
    }
}

/* Whether a step can still tell something about the job's mutant. */
static bool is_telling(void *context G_GNUC_UNUSED, const plan_job *job, size_t test)
{
    const mutate_target *t = job->owner;
    const mutant_outcome *outcome = mutate_outcome_at(t, job->number);
    if (outcome->job != job)
        return false;
    if (step_at(t, test)->action == &action_mutant_rules)
        return *mutate_trust_at(t, test) & ~outcome->objections;
    return outcome->fate != FATE_CAUGHT;
}

static void note_finding(mutant_outcome *outcome, const finished_test *done)
{
    const test_result *r = done->results->pdata[0];
    bool compared = done->step.action == &action_mutant_differs;
    if (r->status == STATUS_SKIP) {
        settle_early(outcome, compared ? FATE_EQUIVALENT : FATE_INVALID, r->message);
    } else if (done->step.action == &action_mutant_rules) {
        outcome->objections |= objections_in(done->results);
    } else if (r->status != STATUS_PASS && !compared) {
        outcome->fate = FATE_CAUGHT;
        outcome->caught_by = g_strdup(r->gate ? gate_names[r->gate] : status_names[r->status]);
        outcome->case_id = g_strdup(r->case_id);
        outcome->message = g_strdup(r->message);
    }
}

static bool take_mutant(void *context, const finished_test *done, GError **error G_GNUC_UNUSED)
{
    mutate_pass *pass = context;
    const plan_job *job = done->job;
    mutate_target *t = job->owner;
    test_status status = ((const test_result *)done->results->pdata[0])->status;
    if ((status == STATUS_CRASH || status == STATUS_TIMEOUT) && done->reused) {
        start_mutant(pass->plan, t, job->number, job_subject(job, 0)->number)->fresh = true;
        return true;
    }
    mutant_outcome *outcome = mutate_outcome_at(t, job->number);
    note_finding(outcome, done);
    for (size_t later = done->test + 1; later < t->steps->len; later++)
        if (is_telling(pass, job, later))
            return true;
    outcome->settled = true;
    show_progress(pass, t);
    return true;
}

static bool run_pass(const GPtrArray *targets, void (*plan_target)(mutate_pass *, mutate_target *, unsigned),
                     mutate_pass pass, plan_runner runner, GError **error)
{
    g_autoptr(test_plan) plan = plan_new();
    pass.plan = plan;
    for (guint i = 0; i < targets->len; i++)
        if (has_open_outcome(targets->pdata[i]))
            plan_target(&pass, targets->pdata[i], i);
    runner.actions =
        (const plan_action *const[]){&action_mutant_gates, &action_mutant_rules, &action_mutant_differs, NULL};
    runner.context = &pass;
    return plan_run(plan, &runner, error);
}

bool mutate_run_targets(const GPtrArray *targets, pool_options workers, const reporter *out, GError **error)
{
    const plan_runner unmutated = {.workers = workers, .take = take_unmutated};
    if (!run_pass(targets, plan_unmutated, (mutate_pass){.out = out, .counted = "unmutated runs"}, unmutated, error))
        return false;
    const plan_runner mutated = {.workers = workers, .wants = is_telling, .take = take_mutant};
    return pool_interrupted() ||
           run_pass(targets, plan_mutants, (mutate_pass){.out = out, .counted = "mutants"}, mutated, error);
}
