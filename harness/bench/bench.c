#include "bench/bench.h"

/* An op's rows are reported together, so that a sweep is one table. */
static bool take_results(void *context, const plan_job *job, GPtrArray *results, GError **error G_GNUC_UNUSED)
{
    benchmark *b = context;
    benchmark_keep(b, results);
    guint index = 0;
    g_ptr_array_find(b->plan, job, &index);
    if (index + 1 == b->plan->len || timing_job_shape(b->plan->pdata[index + 1])->op != timing_job_shape(job)->op)
        benchmark_show(b);
    return true;
}

static bool time_kernels(benchmark *b, model_tests *m, const model_test_options *model, GError **error)
{
    if (model->trace)
        return fail(error, ERROR_INPUT, "--trace is of a whole model, and --op times its kernels one by one");
    b->request.all_kernels = b->request.ops != NULL;
    b->request.tuning = model->setup.untuned ? NULL : b->tuning;
    if (!(m->tests ? model_tests_plan_kernels(m, &b->request, false, b->plan, error)
                   : job_list_fill(&b->request, b->plan, error)))
        return false;
    benchmark_plan_ceilings(b, b->plan);
    return benchmark_run(b, 1, take_results, b, error);
}

bool bench_run(const bench_options *options, const model_test_options *model, const reporter *out,
               result_counts *counts, GError **error)
{
    g_auto(model_tests) m = {0};
    g_auto(benchmark) b = {0};
    if (model->setup.path && !model_tests_open(&m, model, options, out, error))
        return false;
    if (!benchmark_start(&b, "bench", options, m.model.info, out, error))
        return false;
    bool whole_model = m.tests && !options->ops;
    if (!(whole_model ? model_tests_run(&m, &b, error) : time_kernels(&b, &m, model, error)))
        return false;
    return benchmark_finish(&b, counts, error);
}
