/* A worker's actions are assay's own, with what a Python function adds to each. */
#include "bench/measure.h"
#include "check/investigate.h"
#include "exports.h"
#include "first_sight.h"
#include "functions.h"
#include "op/shape.h"
#include "plan/worker.h"

static interpreter *interpreter_of(const plan_task *task)
{
    return ((const python_function *)task->subjects->self)->python;
}

/* An exception counts as a wrong result. After a crash the worker would be replaced, and importing torch takes
 * seconds. */
static bool run_and_explain(const plan_action *action, const plan_task *task, action_state *state, GPtrArray *results,
                            GError **error)
{
    interpreter *python = interpreter_of(task);
    interpreter_forget_failure(python);
    if (!action->run(task, state, results, error))
        return false;
    test_result *r = results->pdata[0];
    if (r->status == STATUS_CRASH && python->explanation)
        result_conclude(r, python->failure == ANSWER_RAISED ? STATUS_WRONG : STATUS_CRASH, python->explanation);
    return true;
}

static bool judge(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    return run_and_explain(&action_judge, task, state, results, error);
}

static bool shrink(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    return run_and_explain(&action_shrink, task, state, results, error);
}

static bool replay(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    return run_and_explain(&action_replay, task, state, results, error);
}

/* The message goes into a table's cell. A check of the case may pass, so the replay is the benchmark. */
static void fail_timing(const test_subject *s, const op_case *c, const char *message, test_result *r)
{
    g_free(r->timing.versus);
    r->timing = (result_timing){0};
    r->accuracy = (result_accuracy){0};
    g_auto(GStrv) lines = g_regex_split_simple("\\n\\s*", message, 0, 0);
    g_autofree char *one_line = g_strjoinv("; ", lines);
    result_conclude(r, STATUS_WRONG, one_line);
    g_autofree char *shape = op_shape_text(&c->shape, ',');
    r->replay = s->type->replay_timing(s, shape, c->seed);
}

/* Times are given as ratios to that of the first subject which has one. */
static void drop_ratios_to(const test_result *withdrawn, GPtrArray *results)
{
    for (guint i = 0; i < results->len; i++) {
        result_timing *timing = &((test_result *)results->pdata[i])->timing;
        if (g_strcmp0(timing->versus, withdrawn->kernel) == 0) {
            g_clear_pointer(&timing->versus, g_free);
            timing->ratio = (interval){0};
            timing->change = CHANGE_NONE;
        }
    }
}

static bool try_new_inputs(const plan_task *task, GPtrArray *results, GError **error)
{
    g_autoptr(periodic_case) timed = NULL;
    for (guint i = 0; i < results->len; i++) {
        test_result *r = results->pdata[i];
        if (r->status != STATUS_PASS)
            continue;
        timed = timed ? timed : periodic_case_new(&task->step.c, error);
        test_verdict verdict;
        if (!timed || !first_sight_judge(&task->subjects[i], timed, r->timing.seconds.value, &verdict, error))
            return false;
        if (status_failed(verdict.status)) {
            fail_timing(&task->subjects[i], &task->step.c, verdict.message, r);
            drop_ratios_to(r, results);
        }
    }
    return true;
}

/* A failure ends the task. The run then times each function alone, to find the one that failed. */
static bool time_functions(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    interpreter *python = interpreter_of(task);
    interpreter_forget_failure(python);
    g_autoptr(GError) cause = NULL;
    if (action_time.run(task, state, results, &cause) && try_new_inputs(task, results, &cause))
        return true;
    if (python->failure != ANSWER_RAISED || task->n_subjects > 1)
        return fail(error, cause->code, "%s", python->explanation ? python->explanation : cause->message);
    g_ptr_array_set_size(results, 0);
    g_ptr_array_add(results, subject_result(task->subjects, &task->step.c));
    fail_timing(task->subjects, &task->step.c, python->explanation, results->pdata[0]);
    return true;
}

static plan_action in_place_of(const plan_action *action, typeof(action->run) run)
{
    plan_action own = *action;
    own.run = run;
    return own;
}

bool assay_python_serve(const char *description, const interpreter_hooks *hooks)
{
    g_autoptr(function_set) set = function_set_read(description, NULL);
    if (!set)
        return false;
    set->python.hooks = *hooks;
    const plan_action own[] = {
        in_place_of(&action_judge, judge),
        in_place_of(&action_shrink, shrink),
        in_place_of(&action_replay, replay),
        in_place_of(&action_time, time_functions),
    };
    const plan_action *const actions[] = {&own[0], &own[1], &own[2], &own[3], NULL};
    g_autoptr(plan_worker) worker = worker_new(actions);
    for (guint i = 0; i < set->subjects->len; i++)
        worker_add_subject(worker, &g_array_index(set->subjects, test_subject, i));
    return pool_worker_run_spawned(worker_service(worker));
}
