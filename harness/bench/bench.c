#include "bench/bench.h"

#include "bench/tokens.h"
#include "check/selection.h"

/* An op's rows are reported together, so that a sweep is one table. */
static bool take_results(benchmark *b, const plan_job *job, GPtrArray *results, GError **error G_GNUC_UNUSED)
{
    benchmark_keep(b, results);
    if (b->started == b->plan->len || timing_job_shape(b->plan->pdata[b->started])->op != timing_job_shape(job)->op)
        benchmark_show(b);
    return true;
}

static bool time_kernels(benchmark *b, const model_test_options *model, GError **error)
{
    if (model->trace)
        return fail(error, ERROR_INPUT, "--trace is of a whole model, and --op times its kernels one by one");
    b->request.all_kernels = b->request.options.ops != NULL;
    b->request.tuning = model->setup.untuned ? NULL : b->tuning;
    if (!(model->setup.path ? model_tests_plan_kernels(&b->model, &b->request, false, b->plan, error)
                            : job_list_fill(&b->request, b->plan, error)))
        return false;
    benchmark_plan_ceilings(b, b->plan);
    return benchmark_run(b, 1, take_results, error);
}

bool bench_run(const bench_options *options, const model_test_options *model, const reporter *out,
               result_counts *counts, GError **error)
{
    bench_options narrowed = *options;
    g_autoptr(GArray) subjects = NULL;
    if (options->subjects) {
        subjects = selection_narrow(options->subjects, options->ops, options->kernels, error);
        if (!subjects)
            return false;
        narrowed.subjects = subjects;
        narrowed.kernels = NULL;
    }
    g_auto(benchmark) b = {0};
    if (!benchmark_start(&b, "bench", &narrowed, model, out, error))
        return false;
    bool timed = model->setup.path && !options->ops ? tokens_run(&b, error) : time_kernels(&b, model, error);
    return timed && benchmark_finish(&b, counts, error);
}
