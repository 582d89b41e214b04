#include "model/precheck.h"

#include "base/text.h"
#include "check/pool.h"
#include "check/repro.h"
#include "judge/trial.h"
#include "op/pick.h"
#include "report/document.h"

/* In op_shape_work()'s units: for all built-in kernels together, and for a replacement at one shape. */
static const double BUILTIN_WORK = 2e7, REPLACEMENT_WORK = 2e8;
/* A worker that takes longer than this, and a second for so much work, hangs. */
static const double PATIENCE = 60, SLOWEST_WORK = 5e6;

bool model_sample_decode(model_plan *plan, size_t first, model_output output, GArray *uses, GError **error)
{
    size_t last = model_plan_summary(plan)->context - 1;
    /* Each of these leaves a power of two of keys in the cache, and the first and the last any count. */
    for (size_t pos = MIN(first, last);; pos = MIN(((size_t)2 << g_bit_storage(pos + 1)) - 1, last)) {
        if (!model_plan_uses(plan, &(model_request){NULL, 1, pos, output}, uses, error))
            return false;
        if (pos == last)
            return true;
    }
}

static bool reject(const model_use *use, const dev_info *device, const op_case *c, const char *status, const char *why,
                   GError **error)
{
    g_autofree char *id = op_case_id(c), *replay = check_replay_command(use->kernel, device, id);
    return fail(error, ERROR_WRONG,
                "kernel %s fails its check at the shape of the node '%s' (%s: %s); replay it with: %s",
                use->kernel->name, use->name, status, why, replay);
}

/* The op's recipes that can find faults, from its simplest, which is the one for the exact gate. */
static GArray *cases_of(const model_use *use, size_t most)
{
    GArray *cases = g_array_new(false, false, sizeof(op_case));
    for (int recipe = 0; recipe < (int)op_count_recipes(use->shape.op) && cases->len < most; recipe++)
        if (!use->shape.op->recipes[recipe].simple)
            g_array_append_vals(cases, &(op_case){use->shape, recipe, 1}, 1);
    return cases;
}

/* Sets *judged unless the case is skipped. */
static bool try_case(launcher *l, const model_use *use, const op_case *c, bool *judged, GError **error)
{
    test_subject subject = subject_on_launcher(use->kernel, l);
    test_verdict verdict = {0};
    if (!trial_run_case(&subject, c, NULL, &verdict, error))
        return false;
    *judged = verdict.status == STATUS_PASS;
    return !status_failed(verdict.status) ||
           reject(use, dev_describe(launcher_device(l)), c, status_names[verdict.status], verdict.message, error);
}

static int cheapest_first(const void *first, const void *second)
{
    double a = op_shape_work(&((const model_use *)first)->shape),
           b = op_shape_work(&((const model_use *)second)->shape);
    return (a > b) - (a < b);
}

bool model_check_builtins(launcher *l, const GArray *uses, model_precheck *done, GError **error)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)uses);
    g_array_sort(sorted, cheapest_first);
    double spent = 0;
    for (size_t i = 0; i < sorted->len; i++) {
        const model_use *use = &g_array_index(sorted, model_use, i);
        if (use->replaced)
            continue;
        g_autoptr(GArray) cases = cases_of(use, 1);
        bool judged = false;
        spent += op_shape_work(&use->shape);
        if (spent <= BUILTIN_WORK && !try_case(l, use, (op_case *)cases->data, &judged, error))
            return false;
        ++*(judged ? &done->passed : &done->left);
    }
    return true;
}

typedef struct {
    const model_use *use;
    op_case c;
} trial;

typedef struct {
    const dev_info *info;
    GArray *trials;
    size_t next;
    GHashTable *judged; /* the uses with a case that passed */
    launcher *launcher; /* in the worker */
} precheck_run;

static json_t *next_trial(void *context, unsigned worker G_GNUC_UNUSED)
{
    precheck_run *run = context;
    return run->next < run->trials->len ? json_pack("{sI}", "trial", (json_int_t)run->next++) : NULL;
}

static const trial *trial_of(const precheck_run *run, const json_t *task)
{
    return &g_array_index(run->trials, trial, json_integer_value(json_object_get(task, "trial")));
}

static json_t *work(void *context, const json_t *task)
{
    precheck_run *run = context;
    const trial *t = trial_of(run, task);
    g_autoptr(GError) error = NULL;
    if (!run->launcher)
        run->launcher = launcher_open(run->info, &error);
    bool judged = false;
    if (run->launcher && try_case(run->launcher, t->use, &t->c, &judged, &error))
        return json_pack("{sb}", "judged", judged);
    return json_pack("{si so}", "code", error->code, "error", document_text(error->message));
}

static void leave(void *context)
{
    launcher_free(((precheck_run *)context)->launcher);
}

static bool finish(void *context, const json_t *task, pool_outcome outcome, json_t *reply, const char *cause,
                   GError **error)
{
    precheck_run *run = context;
    const trial *t = trial_of(run, task);
    if (outcome != POOL_DONE)
        return reject(t->use, run->info, &t->c, status_names[outcome == POOL_CRASHED ? STATUS_CRASH : STATUS_TIMEOUT],
                      cause, error);
    if (json_object_get(reply, "error"))
        return fail(error, (error_code)json_integer_value(json_object_get(reply, "code")), "%s",
                    document_get_text(reply, "error"));
    if (json_is_true(json_object_get(reply, "judged")))
        g_hash_table_add(run->judged, (void *)t->use);
    return true;
}

bool model_check_replacements(const dev_info *device, const GArray *uses, model_precheck *done, GError **error)
{
    g_autoptr(GArray) trials = g_array_new(false, false, sizeof(trial));
    g_autoptr(GHashTable) judged = g_hash_table_new(NULL, NULL);
    size_t shapes = 0;
    double largest = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const model_use *use = &g_array_index(uses, model_use, i);
        if (!use->replaced)
            continue;
        double cost = op_shape_work(&use->shape);
        g_autoptr(GArray) cases = cases_of(use, (size_t)MAX(REPLACEMENT_WORK / cost, 2));
        for (size_t c = 0; c < cases->len; c++)
            g_array_append_vals(trials, &(trial){use, g_array_index(cases, op_case, c)}, 1);
        largest = MAX(largest, cost);
        shapes++;
    }
    precheck_run run = {device, trials, .judged = judged};
    if (shapes && !pool_run(&(pool_params){.jobs = 1,
                                           .timeout = PATIENCE + largest / SLOWEST_WORK,
                                           .context = &run,
                                           .next = next_trial,
                                           .work = work,
                                           .leave = leave,
                                           .finish = finish},
                            error))
        return false;
    if (pool_interrupted())
        return fail(error, ERROR_UNSUPPORTED, "the check of the kernels was interrupted");
    done->passed += g_hash_table_size(judged);
    done->left += shapes - g_hash_table_size(judged);
    return true;
}
