/* assay tune */
#include <string.h>

#include "base/text.h"
#include "bench/search.h"
#include "cli/timing_model.h"

#define DEFAULT_TIME 0.05
#define DEFAULT_EXHAUSTIVE 32

static char *exhaustive_option;
static gboolean dry_run;

typedef struct {
    search_options options;
    GQueue starts;  /* of bench_job: a shape and its kernels */
    search *search; /* of the first of them */
    size_t stored;
} tuner;

static bool conclude(cli_timing *t, tuner *u, GError **error)
{
    g_autoptr(bench_job) start = g_queue_pop_head(&u->starts);
    g_autoptr(json_t) results = search_results(u->search);
    json_array_extend(cli_timing_results(t), results);
    cli_timing_show(t);
    for (size_t i = 0; !dry_run && i < start->kernels->len; i++) {
        double seconds = 0;
        const kernel *winner = search_winner(u->search, i, &seconds);
        if (!winner)
            continue;
        tuning_record(t->tuning, &start->shape, start->loose, winner, seconds);
        u->stored++;
    }
    g_clear_pointer(&u->search, search_free);
    return !u->stored || tuning_save(t->tuning, error);
}

/* Queues the one job that comes next, if any does. */
static bool advance(cli_timing *t, tuner *u, GError **error)
{
    while (u->starts.length) {
        bench_job *job = g_queue_peek_head(&u->starts);
        if (job->skip) {
            g_queue_push_tail(&t->jobs, g_queue_pop_head(&u->starts));
            return true;
        }
        if (!u->search)
            u->search = search_new(job, &u->options);
        if ((job = search_next(u->search))) {
            g_queue_push_tail(&t->jobs, job);
            return true;
        }
        if (!conclude(t, u, error))
            return false;
    }
    return true;
}

static bool take_results(void *context, const bench_job *job, json_t *results, GError **error)
{
    cli_timing *t = context;
    tuner *u = t->command;
    cli_timing_annotate(t, job, results);
    if (job->skip) {
        json_array_extend(cli_timing_results(t), results);
        cli_timing_show(t);
    } else {
        search_take(u->search, job, results);
    }
    return advance(t, u, error);
}

/* The names of the settings in --kernel NAME:SETTING=VALUE. */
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

static bool tune(cli_timing *t, cli_timing_model *m, tuner *u, GError **error)
{
    t->command = u;
    t->agenda.all_kernels = true;
    t->runner.options.cold_only = true;
    t->runner.done = take_results;
    if (!(m->tests ? cli_timing_model_jobs(m, t, true, &u->starts, error)
                   : agenda_fill(&t->agenda, &u->starts, error)) ||
        !advance(t, u, error) || !bench_run(&t->runner, error))
        return false;
    if (u->search) { /* it was interrupted */
        g_autoptr(json_t) results = search_results(u->search);
        json_array_extend(cli_timing_results(t), results);
    }
    if (u->stored)
        cli_note("stored in %s", tuning_path(t->tuning));
    return true;
}

static cli_exit run(char **operands G_GNUC_UNUSED, GError **error)
{
    g_auto(cli_timing_model) m = {0};
    g_auto(cli_timing) t = {0};
    int64_t exhaustive = DEFAULT_EXHAUSTIVE;
    if ((exhaustive_option && !text_integer("--exhaustive", exhaustive_option, 0, 100000, &exhaustive, error)) ||
        !cli_timing_model_open(&m, false, error) || !cli_timing_start(&t, "tune", DEFAULT_TIME, m.model.info, error))
        return cli_error();
    g_auto(GStrv) pinned = pinned_settings(t.agenda.kernels);
    tuner u = {{&t.device, (size_t)exhaustive, (const char *const *)pinned}};
    bool ok = tune(&t, &m, &u, error);
    search_free(u.search);
    g_queue_clear_full(&u.starts, (GDestroyNotify)bench_job_free);
    return ok ? cli_timing_finish(&t, error) : cli_error();
}

const cli_command cli_tune = {
    .name = "tune",
    .summary = "Find each kernel's fastest settings that pass the check, and store them for `run` and `bench`",
    .example = "assay tune --op gemv_q4_0 --shape m=4096,k=4096\n"
               "assay tune --model model.gguf",
    .options =
        (const GOptionEntry[]){
            CLI_TIMING_OPTIONS(DEFAULT_TIME),
            CLI_TIMING_MODEL_OPTIONS("Tune at a model's shapes"),
            {"exhaustive", 0, 0, G_OPTION_ARG_FILENAME, &exhaustive_option,
             "Try all of a kernel's variants if it has at most N (default " G_STRINGIFY(DEFAULT_EXHAUSTIVE) ")", "N"},
            {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Store nothing", NULL},
            {0},
        },
    .run = run,
};
