#include "check/sanitized.h"

#include <string.h>

#include "op/pick.h"
#include "op/shape.h"
#include "plan/run.h"
#include "sanitize/sanitize.h"

enum { SMALL_CASES = 3, MOST_DRAWN = 256, MOST_SECONDS = 20, LARGEST_TILE = 1024 };

static const char FINDING[] = "the sanitizer finds ";

static void add_message(test_result *r, const char *text)
{
    g_autofree char *both = g_strconcat(r->message ? r->message : "", r->message ? "; " : "", text, NULL);
    result_conclude(r, r->status, both);
}

static void add_finding(const plan_task *task, const op_case *ran, const char *finding, test_result *r)
{
    const test_subject *s = task->subjects;
    g_autofree char *shape = op_shape_text(&ran->shape, ','),
                    *replay = s->type->replay(s, r->case_id, plan_needs_strict(ran->shape.op, r->edge));
    bool is_cut = op_shape_work(&ran->shape) < op_shape_work(&task->step.c.shape);
    g_autofree char *text =
        g_strconcat(FINDING, finding, is_cut ? " (with the case cut down to " : NULL, shape, ")", NULL);
    if (!status_failed(r->status))
        g_clear_pointer(&r->message, g_free);
    add_message(r, text);
    r->status = STATUS_WRONG;
    r->gate = GATE_INTEGRITY;
    r->replay = g_strconcat(replay, " --sanitize", NULL);
}

/* A kernel that pads a shape to whole tiles works far more than the shape tells, so one cut may not be enough. */
static void sanitize_within(const test_subject *s, op_case *c, bool may_cut, gint64 deadline, char **overread,
                            GError **cause)
{
    double budget = sanitize_budget(s->kernel);
    if (may_cut ? !sanitize_cut_down(s->kernel, budget, &c->shape) : op_shape_work(&c->shape) > budget) {
        error_set(cause, ERROR_UNSUPPORTED, "the case is too large%s", may_cut ? "" : " (--sanitize cuts it down)");
        return;
    }
    while (!sanitize_case(s->context, s->kernel, c, deadline, overread, cause)) {
        if (!may_cut || *overread || !sanitize_ran_too_long(*cause) || g_get_monotonic_time() > deadline ||
            !sanitize_cut_down(s->kernel, op_shape_work(&c->shape) / 4, &c->shape))
            return;
        g_clear_error(cause);
    }
}

void sanitized_amend(const plan_task *task, bool may_cut, gint64 began, test_result *r)
{
    const test_subject *s = task->subjects;
    if (r->status == STATUS_CRASH || r->status == STATUS_TIMEOUT)
        return;
    op_case c = task->step.c;
    g_autoptr(GError) cause = NULL;
    g_autofree char *overread = NULL;
    sanitize_within(s, &c, may_cut, began + (gint64)(task->settings.seconds * G_USEC_PER_SEC), &overread, &cause);

    if (error_is(cause, ERROR_WRONG)) {
        r->edge = OP_EDGE_NONE;
        add_finding(task, &c, cause->message, r);
    } else if (overread && r->status == STATUS_PASS && !op_edges_have(s->contract->waived, OP_EDGE_OVERREAD)) {
        r->edge = OP_EDGE_OVERREAD;
        add_finding(task, &c, overread, r);
    } else if (r->status == STATUS_PASS) {
        g_autofree char *note = g_strconcat(cause ? "not sanitized: " : "sanitized", cause ? cause->message : "", NULL);
        add_message(r, note);
    }
}

bool sanitized_is_finding(const test_result *failure)
{
    return failure->message && g_str_has_prefix(failure->message, FINDING);
}

static bool judge_and_sanitize(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    gint64 began = g_get_monotonic_time();
    if (!action_judge.run(task, state, results, error))
        return false;
    sanitized_amend(task, task->step.action == &action_sanitize, began, results->pdata[0]);
    return true;
}

const plan_action action_sanitize = {.name = "sanitize", .run = judge_and_sanitize, .distrusts_damage = true};
const plan_action action_sanitize_uncut = {
    .name = "sanitize_uncut", .run = judge_and_sanitize, .distrusts_damage = true};

/* Only a listed step can have an action of its own. The tests and their order stay as they are. */
static void list_random_cases(plan_job *job)
{
    if (job->random.count > MOST_DRAWN)
        return;
    g_autoptr(GArray) steps = g_array_copy(job->steps);
    plan_step step;
    while (steps->len < job_count(job) && job_step(job, steps->len, &step, NULL))
        g_array_append_val(steps, step);
    if (steps->len < job_count(job))
        return;
    job_share_steps(job, steps);
    job->random.count = 0;
}

static int by_work(const void *a, const void *b)
{
    double first = op_shape_work(&(*(plan_step *const *)a)->c.shape);
    double second = op_shape_work(&(*(plan_step *const *)b)->c.shape);
    return (first > second) - (first < second);
}

/* A step for each shape that can run, the cheapest first: the one with the op's usual values, or else the last. */
static GPtrArray *steps_by_shape(const plan_job *job)
{
    GPtrArray *steps = g_ptr_array_new();
    for (guint i = 0; i < job->steps->len; i++) {
        plan_step *step = job_listed_step(job, i), *last = steps->len ? steps->pdata[steps->len - 1] : NULL;
        const op_shape *shape = &step->c.shape;
        if (shape->op->recipes[step->c.recipe].edge)
            continue;
        if (last && memcmp(last->c.shape.value, shape->value, sizeof shape->value) == 0) {
            if (last->c.recipe != op_usual_recipe(shape->op))
                steps->pdata[steps->len - 1] = step;
        } else if (job_fits(job, shape, NULL)) {
            g_ptr_array_add(steps, step);
        }
    }
    g_ptr_array_sort(steps, by_work);
    return steps;
}

/* A length that fills whole tiles takes a loop to its very end. Few tiles are larger than this. */
static uint64_t roundness(const plan_step *step)
{
    uint64_t length = op_shape_length(&step->c.shape);
    return MIN(length & -length, LARGEST_TILE);
}

static void choose_by_size(const plan_job *job, const plan_action *action)
{
    g_autoptr(GPtrArray) steps = steps_by_shape(job);
    if (steps->len == 0)
        return;
    plan_step *longest = steps->pdata[0], *roundest = longest;
    guint small = 0;
    for (guint i = 0; i < steps->len; i++) {
        plan_step *step = steps->pdata[i];
        small += op_shape_work(&step->c.shape) <= sanitize_budget(job_subject(job, 0)->kernel) / 2;
        if (op_shape_length(&step->c.shape) > op_shape_length(&longest->c.shape))
            longest = step;
        if (roundness(step) > roundness(roundest))
            roundest = step;
    }
    longest->action = action;
    roundest->action = action;
    /* From the smallest to the largest of the small ones. */
    for (guint i = 0; small && i < SMALL_CASES; i++)
        ((plan_step *)steps->pdata[i * (small - 1) / (SMALL_CASES - 1)])->action = action;
}

/* A bit for each ref_type that one of the op's own variables has. */
static uint32_t types_in(const op_shape *shape)
{
    uint32_t types = 0;
    for (int v = 0; v < (int)op_count_variables(shape->op); v++)
        if (op_kind_of(shape->op, v) == OP_TYPE)
            types |= 1U << shape->value[v];
    return types;
}

/* A kernel has other code for each format, so each gets a case, even if only a random one has it. */
static void choose_by_type(plan_job *job, const plan_action *action)
{
    uint32_t seen = 0;
    for (guint i = 0; i < job->steps->len; i++)
        if (job_listed_step(job, i)->action == action)
            seen |= types_in(&job_listed_step(job, i)->c.shape);
    if (!seen)
        return;
    list_random_cases(job);
    g_autoptr(GPtrArray) steps = steps_by_shape(job);
    for (guint i = 0; i < steps->len; i++) {
        plan_step *step = steps->pdata[i];
        if (types_in(&step->c.shape) & ~seen)
            step->action = action;
        seen |= types_in(&step->c.shape);
    }
}

double sanitized_seconds(double timeout)
{
    return timeout > 0 ? MIN(timeout / 2, MOST_SECONDS) : MOST_SECONDS;
}

void sanitized_choose(plan_job *job, const plan_action *action, bool named, double timeout)
{
    job->settings.seconds = sanitized_seconds(timeout);
    for (guint i = 0; named && i < job->steps->len; i++)
        job_listed_step(job, i)->action = action;
    if (job->steps->len == 0)
        list_random_cases(job);
    choose_by_size(job, action);
    choose_by_type(job, action);
}
