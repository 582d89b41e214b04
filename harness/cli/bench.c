/* assay bench */
#include "cli/timing.h"
#include "report/document.h"

#define DEFAULT_TIME 0.5

static gboolean untuned;

/* An op's rows are printed together, so that a sweep is one table. */
static bool take_results(void *context, const bench_job *job, json_t *results, GError **error G_GNUC_UNUSED)
{
    cli_timing *t = context;
    cli_timing_annotate(t, job, results);
    json_array_extend(cli_timing_results(t), results);
    const bench_job *next = g_queue_peek_head(&t->jobs);
    if (!next || next->shape.op != job->shape.op)
        cli_timing_show(t);
    return true;
}

static cli_exit run(char **operands G_GNUC_UNUSED, GError **error)
{
    g_auto(cli_timing) t = {0};
    if (!cli_timing_start(&t, "bench", DEFAULT_TIME, error))
        return cli_error();
    t.agenda.all_kernels = t.agenda.ops;
    t.agenda.tuning = untuned ? NULL : t.tuning;
    t.runner.done = take_results;
    if (!agenda_fill(&t.agenda, &t.jobs, error) || !bench_run(&t.runner, error))
        return cli_error();
    return cli_timing_finish(&t, error);
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "Time kernels that pass their check, beside the device's ceilings",
    .example = "assay bench --op gemv_q4_0 --shape 'm=1024..32768*2,k=4096'\n"
               "assay bench --kernel mine.ini --kernel portable --json mine.json",
    .options =
        (const GOptionEntry[]){
            CLI_TIMING_OPTIONS(DEFAULT_TIME),
            {"untuned", 0, 0, G_OPTION_ARG_NONE, &untuned, "Ignore what `assay tune` has stored", NULL},
            {0},
        },
    .run = run,
};
