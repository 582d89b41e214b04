#include "model/precheck.h"

#include "judge/kernel_subject.h"
#include "op/pick.h"
#include "plan/run.h"

/* In op_shape_work()'s units: for all built-in kernels together, and for a replacement at one shape. */
static const double BUILTIN_WORK = 2e7, REPLACEMENT_WORK = 2e8;
/* A worker that takes longer than this, and a second for so much work, hangs. */
static const double PATIENCE = 60, SLOWEST_WORK = 5e6;

bool model_sample_decode(model_plan *plan, size_t first, model_output output, GArray *uses, GError **error)
{
    size_t last = model_plan_summary(plan)->context - 1;
    /* Each of these leaves a power of two of keys in the cache, and the first and the last any count. */
    for (size_t pos = MIN(first, last);; pos = MIN(((size_t)2 << g_bit_storage(pos + 1)) - 1, last)) {
        if (!model_plan_uses(plan, &(model_request){.n_tokens = 1, .pos = pos, .output = output}, uses, error))
            return false;
        if (pos == last)
            return true;
    }
}

/* Its cases take the op's recipes that can find faults, from the simplest, which is the one for the exact gate. */
static void add_job(test_plan *plan, const model_use *use, test_subject s, size_t most_cases)
{
    plan_job *job = plan_add(plan, job_new());
    job_add_subject(job, s);
    job->owner = (void *)use;
    for (int recipe = 0; recipe < (int)op_count_recipes(use->shape.op) && job->steps->len < most_cases; recipe++)
        if (!use->shape.op->recipes[recipe].simple)
            job_add_step(job, &action_judge, &(op_case){.shape = use->shape, .recipe = recipe, .seed = 1}, 0);
}

static bool take(void *passed_uses, const finished_test *done, GError **error)
{
    const model_use *use = done->job->owner;
    const test_result *r = done->results->pdata[0];
    if (r->status == STATUS_PASS)
        g_hash_table_add(passed_uses, (void *)use);
    return !status_failed(r->status) ||
           fail(error, ERROR_WRONG,
                "kernel %s fails its check at the shape of the node '%s' (%s: %s); replay it with: %s", r->kernel,
                use->name, status_names[r->status], r->message, r->replay);
}

static bool run(test_plan *plan, pool_options workers, size_t shapes, model_precheck *done, GError **error)
{
    g_autoptr(GHashTable) passed_uses = g_hash_table_new(NULL, NULL);
    if (!plan_run(plan, &(plan_runner){.workers = workers, .context = passed_uses, .take = take}, error))
        return false;
    done->passed = g_hash_table_size(passed_uses);
    done->left = shapes - done->passed;
    return !pool_interrupted() || fail(error, ERROR_UNSUPPORTED, "the check of the kernels was interrupted");
}

static int cheapest_first(const void *first, const void *second)
{
    double a = op_shape_work(&((const model_use *)first)->shape);
    double b = op_shape_work(&((const model_use *)second)->shape);
    return (a > b) - (a < b);
}

bool model_check_builtins(launcher *l, const GArray *uses, model_precheck *done, GError **error)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)uses);
    g_array_sort(sorted, cheapest_first);
    g_autoptr(test_plan) plan = plan_new();
    size_t shapes = 0;
    double spent = 0;
    for (size_t i = 0; i < sorted->len; i++) {
        const model_use *use = &g_array_index(sorted, model_use, i);
        if (use->replaced)
            continue;
        shapes++;
        spent += op_shape_work(&use->shape);
        if (spent <= BUILTIN_WORK)
            add_job(plan, use, subject_on_launcher(use->kernel, l), 1);
    }
    return run(plan, (pool_options){.in_process = true}, shapes, done, error);
}

bool model_check_replacements(const dev_info *device, const GArray *uses, model_precheck *done, GError **error)
{
    g_autoptr(test_plan) plan = plan_new();
    double largest = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const model_use *use = &g_array_index(uses, model_use, i);
        if (!use->replaced)
            continue;
        double work = op_shape_work(&use->shape);
        add_job(plan, use, subject_of_kernel(use->kernel, device), (size_t)MAX(REPLACEMENT_WORK / work, 2));
        largest = MAX(largest, work);
    }
    return run(plan, (pool_options){.jobs = 1, .timeout = PATIENCE + largest / SLOWEST_WORK}, plan->len, done, error);
}
