#include "bench/tune.h"

#include "bench/benchmark.h"
#include "bench/search.h"

typedef struct {
    const tune_options *options;
    test_plan *starts; /* that are still to come: each is a shape and its kernels */
    search *search;    /* of the first */
    size_t stored;
} tuner;

static bool conclude_search(benchmark *b, tuner *t, GError **error)
{
    g_autoptr(plan_job) start = g_ptr_array_steal_index(t->starts, 0);
    benchmark_keep(b, search_results(t->search));
    benchmark_show(b);
    for (size_t i = 0; !t->options->dry_run && i < start->subjects->len; i++) {
        double seconds = 0;
        const kernel *winner = search_winner(t->search, i, &seconds);
        if (!winner)
            continue;
        tuning_record(b->tuning, timing_job_shape(start), start->number, winner, seconds);
        t->stored++;
    }
    g_clear_pointer(&t->search, search_free);
    return !t->stored || tuning_save(b->tuning, error);
}

/* Plans the one job that comes next, if any does. */
static bool advance(benchmark *b, tuner *t, GError **error)
{
    while (t->starts->len) {
        const plan_job *start = t->starts->pdata[0];
        if (!start->refusal && !t->search)
            t->search = search_new(start, &b->request, t->options->exhaustive);
        plan_job *job = start->refusal ? g_ptr_array_steal_index(t->starts, 0) : search_next(t->search);
        if (job) {
            plan_add(b->plan, job);
            return true;
        }
        if (!conclude_search(b, t, error))
            return false;
    }
    return true;
}

static bool take_results(benchmark *b, const plan_job *job, GPtrArray *results, GError **error)
{
    tuner *t = b->context;
    if (job->refusal) {
        benchmark_keep(b, results);
        benchmark_show(b);
    } else {
        search_take(t->search, job, results);
    }
    return advance(b, t, error);
}

bool tune_run(const tune_options *options, const reporter *out, result_counts *counts, GError **error)
{
    model_test_options model = options->model;
    model.setup.untuned = true;
    model.setup.for_shapes = true;
    g_auto(benchmark) b = {0};
    if (!benchmark_start(&b, "tune", &options->bench, &model, out, error))
        return false;
    b.request.all_kernels = true;
    b.request.cold_only = true;
    g_autoptr(test_plan) starts = plan_new();
    if (!(model.setup.path ? model_tests_plan_kernels(&b.model, &b.request, true, starts, error)
                           : job_list_fill(&b.request, starts, error)))
        return false;

    tuner t = {.options = options, .starts = starts};
    b.context = &t;
    benchmark_plan_ceilings(&b, starts);
    bool ok = advance(&b, &t, error) && benchmark_run(&b, 1, take_results, error);
    if (ok && t.search) /* it was interrupted */
        benchmark_keep(&b, search_results(t.search));
    if (ok && t.stored)
        report(out, REPORT_NOTE, "stored in %s", tuning_path(b.tuning));
    g_clear_pointer(&t.search, search_free);
    return ok && benchmark_finish(&b, counts, error);
}
