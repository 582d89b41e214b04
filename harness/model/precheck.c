#include "model/precheck.h"

#include "judge/kernel_subject.h"
#include "model/news.h"
#include "op/pick.h"
#include "plan/run.h"

/* In op_shape_work()'s units: for all built-in kernels together, and for a replacement at one shape. */
static const double BUILTIN_WORK = 2e7, REPLACEMENT_WORK = 2e8;
/* A worker hangs if it takes longer than these seconds, and one more for each SLOWEST_WORK. */
static const double LEAST_TIMEOUT = 60, SLOWEST_WORK = 5e6;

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

static bool announce(void *context G_GNUC_UNUSED, const plan_job *job, size_t test G_GNUC_UNUSED)
{
    const model_use *use = job->owner;
    news_of_use(use);
    return true;
}

static bool take(void *passed_uses, const finished_test *done, GError **error)
{
    const model_use *use = done->job->owner;
    const test_result *r = done->results->pdata[0];
    news_of_node(NULL);
    if (r->status == STATUS_PASS)
        g_hash_table_add(passed_uses, (void *)use);
    if (!status_failed(r->status))
        return true;
    return fail(error, ERROR_WRONG,
                "kernel %s fails its check at the shape of the node '%s' (%s: %s); replay it with: %s", r->kernel,
                use->name, status_names[r->status], r->message, r->replay);
}

static bool run(test_plan *plan, pool_options workers, const char *whose, size_t shapes, const reporter *out,
                GError **error)
{
    g_autoptr(GHashTable) passed_uses = g_hash_table_new(NULL, NULL);
    if (!plan_run(plan, &(plan_runner){.workers = workers, .context = passed_uses, .wants = announce, .take = take},
                  error))
        return false;
    if (pool_interrupted())
        return fail(error, ERROR_UNSUPPORTED, "the check of the kernels was interrupted");
    size_t passed = g_hash_table_size(passed_uses);
    if (passed < shapes)
        report(out, REPORT_NOTE, "%s passed at %zu shapes, and %zu went unchecked (`assay check --model` takes all)",
               whose, passed, shapes - passed);
    else if (passed)
        report(out, REPORT_NOTE, "%s passed at all %zu shapes", whose, passed);
    return true;
}

static int cheapest_first(const void *first, const void *second)
{
    double a = op_shape_work(&((const model_use *)first)->shape);
    double b = op_shape_work(&((const model_use *)second)->shape);
    return (a > b) - (a < b);
}

bool model_check_builtins(launcher *l, const GArray *uses, const reporter *out, GError **error)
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
    return run(plan, (pool_options){.in_process = true}, "the built-in kernels", shapes, out, error);
}

bool model_check_replacements(const dev_info *device, const GArray *uses, const reporter *out, GError **error)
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
    const pool_options worker = {.jobs = 1, .timeout = LEAST_TIMEOUT + largest / SLOWEST_WORK};
    return run(plan, worker, "--kernel", plan->len, out, error);
}
