#include "cli/timing.h"

#include <string.h>

#include "base/file.h"
#include "check/pool.h"
#include "check/repro.h"
#include "op/shape.h"
#include "report/change.h"
#include "report/document.h"
#include "report/escape.h"
#include "report/timings.h"

static const double DEFAULT_TIMEOUT = 300, LONGEST = 86400;

/* A job may sample dozens of kernels, each for a few times --time. */
static const double TIMEOUT_PER_TIME = 200;

cli_timing_flags cli_timing_given;

void cli_timing_print(const char *format, ...)
{
    if (g_strcmp0(cli_timing_given.csv, "-") == 0)
        return;
    cli_progress(NULL);
    va_list args;
    va_start(args, format);
    vfprintf(cli_out(), format, args);
    va_end(args);
    fflush(cli_out());
}

void cli_timing_print_table(const text_table *t)
{
    g_autoptr(GString) text = g_string_new(NULL);
    text_table_plain(text, t);
    if (text_table_rows(t))
        cli_timing_print("\n%s", text->str);
}

static void show_start(void *context, const bench_job *job)
{
    const cli_timing *t = context;
    g_autofree char *shape = job ? op_shape_text(&job->shape, ',') : NULL;
    if (job)
        cli_progress("%s %s (%u more to come)", job->shape.op->name, shape, t->jobs.length);
    else
        cli_progress("measuring the ceilings of %s", t->device.id);
}

static void show_ceilings(void *context, const ceilings *best)
{
    cli_timing *t = context;
    json_t *measured = ceilings_json(best);
    json_object_set_new(json_array_get(json_object_get(t->document, "devices"), 0), "ceilings", measured);
    g_autoptr(GString) device = g_string_new(NULL);
    g_autofree char *name = g_strdup_printf("%s (%s %s)", t->device.name, t->device.driver, t->device.driver_version);
    g_autofree char *text = timings_ceilings(measured);
    escape_plain(device, name);
    cli_timing_print("%s: %s\nceilings: %s\n", t->device.id, device->str, text);
}

static bool read_seconds(const char *option, const char *text, double *seconds, GError **error)
{
    return !text || (text_real(option, text, seconds, error) &&
                     ((*seconds > 0 && *seconds <= LONGEST) ||
                      fail(error, ERROR_INPUT, "%s must be above 0 and at most %.0f seconds", option, LONGEST)));
}

bool cli_timing_is_device(const dev_info *device, GError **error)
{
    return device || fail(error, ERROR_INPUT, "cpu is the oracle, which has no kernel to time; see `assay devices`");
}

static bool choose_device(dev_info *device, GError **error)
{
    g_autofree cli_device_set *chosen = g_new(cli_device_set, 1);
    if (!cli_choose_device(chosen, error) || !cli_timing_is_device(chosen->cpu ? NULL : chosen->devices, error))
        return false;
    *device = chosen->devices[0];
    return true;
}

bool cli_timing_start(cli_timing *t, const char *command, double default_time, const dev_info *device, GError **error)
{
    const cli_timing_flags *given = &cli_timing_given;
    t->runner = (bench_runner){&t->device,   {.time = default_time}, .jobs = &t->jobs,
                               .context = t, .starting = show_start, .measured = show_ceilings};
    if (g_strcmp0(given->csv, "-") == 0 && g_strcmp0(cli_json_option, "-") == 0)
        return fail(error, ERROR_INPUT, "standard output cannot take both --json and --csv");
    if (!read_seconds("--time", given->time, &t->runner.options.time, error))
        return false;
    t->runner.timeout = MAX(DEFAULT_TIMEOUT, TIMEOUT_PER_TIME * t->runner.options.time);
    if (!read_seconds("--timeout", given->timeout, &t->runner.timeout, error) ||
        !cli_read_seed(given->seed, &t->runner.options.seed, error) || !file_can_write(given->csv, error) ||
        !file_can_write(cli_json_option, error) || (!device && !choose_device(&t->device, error)))
        return false;
    if (device)
        t->device = *device;

    t->tuning = tuning_load(&t->device);
    t->agenda = (agenda){&t->device, given->ops, given->kernels, given->shapes};
    t->document = document_new(command, cli_command_line(), t->runner.options.seed);
    json_t *described = document_device(&t->device);
    bool has_clock = t->device.features & DEV_TIMESTAMPS;
    json_object_set_new(described, "clock", json_string(has_clock ? "device" : "host"));
    json_array_append_new(json_object_get(t->document, "devices"), described);
    if (!has_clock)
        cli_note("%s has no timestamps, so times are by the host's clock", t->device.id);
    return true;
}

void cli_timing_clear(cli_timing *t)
{
    g_queue_clear_full(&t->jobs, (GDestroyNotify)bench_job_free);
    tuning_free(t->tuning);
    json_decref(t->document);
}

json_t *cli_timing_results(const cli_timing *t)
{
    return json_object_get(t->document, "results");
}

void cli_timing_annotate(const cli_timing *t, const bench_job *job, json_t *results)
{
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        change_ratio ratio = change_read(result, "ratio");
        if (ratio.value > 0)
            json_object_set_new(result, "change", json_string(change_names[change_judge(ratio, CHANGE_THRESHOLD)]));
        if (!document_fails_run(result))
            continue;
        g_autofree char *replay =
            check_replay_command(job->kernels->pdata[i], &t->device, document_get_text(result, "case"));
        json_object_set_new(result, "replay", document_text(replay));
    }
}

void cli_timing_show(cli_timing *t)
{
    g_autoptr(json_t) fresh = json_array();
    g_autoptr(GString) replays = g_string_new(NULL);
    for (json_t *result; (result = json_array_get(cli_timing_results(t), t->shown)); t->shown++) {
        json_array_append(fresh, result);
        if (!json_object_get(result, "replay"))
            continue;
        g_string_append(replays, "replay: ");
        escape_plain(replays, document_get_text(result, "replay"));
        g_string_append_c(replays, '\n');
    }
    g_autoptr(text_table) rows = timings_table(fresh);
    cli_timing_print_table(rows);
    cli_timing_print("%s", replays->str);
}

static bool write_files(const cli_timing *t, GError **error)
{
    g_autoptr(GString) csv = g_string_new(NULL);
    timings_csv(csv, t->document);
    return (!cli_timing_given.csv || file_write(cli_timing_given.csv, csv->str, csv->len, error)) &&
           (!cli_json_option || document_write(t->document, NULL, NULL, cli_json_option, error));
}

cli_exit cli_timing_finish(cli_timing *t, GError **error)
{
    cli_timing_show(t);
    if (pool_interrupted())
        json_object_set_new(t->document, "interrupted", json_true());
    if (!write_files(t, error))
        return cli_error();
    cli_end_if_interrupted("interrupted; the results so far are kept");
    document_summary summary = {0};
    for (size_t i = 0; i < json_array_size(cli_timing_results(t)); i++)
        document_count(&summary, json_array_get(cli_timing_results(t), i));
    if (summary.fail)
        cli_note("%zu failed the check, and got no time", summary.fail);
    else if (!summary.pass)
        cli_note("nothing was timed");
    return cli_outcome(summary.fail, summary.pass);
}
