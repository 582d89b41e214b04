#include "bench/tune.h"

#include <string.h>

#include "bench/search.h"

typedef struct {
    benchmark *b;
    const tune_options *options;
    search_options how;
    test_plan *starts; /* each is a shape and its kernels */
    guint current;     /* among them */
    search *search;    /* of that one */
    size_t stored;
} tuner;

static void keep_search_results(const tuner *t)
{
    g_autoptr(GPtrArray) results = search_results(t->search);
    benchmark_keep(t->b, results);
    benchmark_show(t->b);
}

static bool conclude_search(tuner *t, const plan_job *start, GError **error)
{
    keep_search_results(t);
    for (size_t i = 0; !t->options->dry_run && i < start->subjects->len; i++) {
        double seconds = 0;
        const kernel *winner = search_winner(t->search, i, &seconds);
        if (!winner)
            continue;
        tuning_record(t->b->tuning, timing_job_shape(start), start->number, winner, seconds);
        t->stored++;
    }
    g_clear_pointer(&t->search, search_free);
    return !t->stored || tuning_save(t->b->tuning, error);
}

/* Plans the one job that comes next, if any does. */
static bool advance(tuner *t, GError **error)
{
    for (; t->current < t->starts->len; t->current++) {
        const plan_job *start = t->starts->pdata[t->current];
        if (start->refusal) {
            plan_add(t->b->plan, g_ptr_array_steal_index(t->starts, t->current));
            return true;
        }
        if (!t->search)
            t->search = search_new(start, &t->how);
        plan_job *job = search_next(t->search);
        if (job) {
            plan_add(t->b->plan, job);
            return true;
        }
        if (!conclude_search(t, start, error))
            return false;
    }
    return true;
}

static bool take_results(void *context, const plan_job *job, GPtrArray *results, GError **error)
{
    tuner *t = context;
    if (job->refusal) {
        benchmark_keep(t->b, results);
        benchmark_show(t->b);
    } else {
        search_take(t->search, job, results);
    }
    return advance(t, error);
}

/* The names of the settings in NAME:SETTING=VALUE. */
static GStrv pinned_settings(char **specs)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **spec = specs; spec && *spec; spec++) {
        g_auto(GStrv) parts = g_strsplit(*spec, ":", -1);
        for (char **part = parts; *part; part++)
            if (part > parts && strchr(*part, '='))
                g_strv_builder_add(names, g_strdelimit(*part, "=", '\0'));
    }
    return g_strv_builder_end(names);
}

static bool tune(benchmark *b, const tune_options *options, test_plan *starts, GError **error)
{
    g_auto(GStrv) pinned = pinned_settings(options->bench.kernels);
    tuner t = {
        .b = b,
        .options = options,
        .how = {.request = &b->request, .exhaustive = options->exhaustive, .pinned = (const char *const *)pinned},
        .starts = starts,
    };
    benchmark_plan_ceilings(b, starts);
    bool ok = advance(&t, error) && benchmark_run(b, 1, take_results, &t, error);
    if (ok && t.search) /* it was interrupted */
        keep_search_results(&t);
    if (ok && t.stored)
        report(b->out, REPORT_NOTE, "stored in %s", tuning_path(b->tuning));
    search_free(t.search);
    return ok;
}

bool tune_run(const tune_options *options, const reporter *out, result_counts *counts, GError **error)
{
    model_test_options model = options->model;
    model.setup.untuned = true;
    g_auto(model_tests) m = {0};
    g_auto(benchmark) b = {0};
    if (model.setup.path && !model_tests_open(&m, &model, &options->bench, out, error))
        return false;
    if (!benchmark_start(&b, "tune", &options->bench, m.model.info, out, error))
        return false;
    b.request.all_kernels = true;
    b.request.settings.cold_only = true;
    g_autoptr(test_plan) starts = plan_new();
    if (!(m.tests ? model_tests_plan_kernels(&m, &b.request, true, starts, error)
                  : job_list_fill(&b.request, starts, error)))
        return false;
    return tune(&b, options, starts, error) && benchmark_finish(&b, counts, error);
}
