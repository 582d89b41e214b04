/* assay bench */
#include "cli/timing_model.h"

#define DEFAULT_TIME 0.5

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

static bool time_kernels(cli_timing *t, cli_timing_model *m, GError **error)
{
    if (cli_timing_model_given.trace)
        return fail(error, ERROR_INPUT, "--trace is of a whole model, and --op times its kernels one by one");
    t->agenda.all_kernels = t->agenda.ops;
    t->agenda.tuning = cli_model_given.untuned ? NULL : t->tuning;
    t->runner.done = take_results;
    return (m->tests ? cli_timing_model_jobs(m, t, false, &t->jobs, error)
                     : agenda_fill(&t->agenda, &t->jobs, error)) &&
           bench_run(&t->runner, error);
}

static cli_exit run(char **operands G_GNUC_UNUSED, GError **error)
{
    g_auto(cli_timing_model) m = {0};
    g_auto(cli_timing) t = {0};
    if (!cli_timing_model_open(&m, !cli_model_given.untuned, error) ||
        !cli_timing_start(&t, "bench", DEFAULT_TIME, m.model.info, error) ||
        !(m.tests && !t.agenda.ops ? cli_timing_model_run(&m, &t, error) : time_kernels(&t, &m, error)))
        return cli_error();
    return cli_timing_finish(&t, error);
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "Time kernels that pass their check, beside the device's ceilings",
    .example = "assay bench --op gemv_q4_0 --shape 'm=1024..32768*2,k=4096'\n"
               "assay bench --kernel mine.ini --kernel portable --json mine.json\n"
               "assay bench --model model.gguf -p 512 -n 128 --depth 0,4096",
    .options =
        (const GOptionEntry[]){
            CLI_TIMING_OPTIONS(DEFAULT_TIME),
            CLI_MODEL_UNTUNED_OPTION,
            CLI_TIMING_MODEL_OPTIONS("Time a model's tokens a second; with --op OP|all, its kernels at its shapes"),
            {"repeats", 'r', 0, G_OPTION_ARG_FILENAME, &cli_timing_model_given.repeats,
             "Of each of the model's tests (default 5)", "N"},
            {"trace", 0, 0, G_OPTION_ARG_FILENAME, &cli_timing_model_given.trace,
             "Write a pass of each test as a timeline for Perfetto", "FILE"},
            {0},
        },
    .run = run,
};
