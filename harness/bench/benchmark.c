#include "bench/benchmark.h"

#include "base/file.h"
#include "bench/figures.h"
#include "bench/measure.h"
#include "op/shape.h"
#include "plan/devices.h"
#include "report/escape.h"
#include "report/timings.h"

/* A job may sample dozens of kernels, each for a few times `time`. */
static const double LEAST_TIMEOUT = 300, TIMEOUT_PER_TIME = 200;

bool benchmark_has_device(const dev_info *device, GError **error)
{
    return device || fail(error, ERROR_INPUT, "cpu is the oracle, which has no kernel to time; see `assay devices`");
}

static bool choose_device(const bench_options *options, const dev_info *given, document_device *chosen, GError **error)
{
    if (options->subjects) {
        *chosen = g_array_index(options->subjects, test_subject, 0).device;
        return true;
    }
    g_autofree device_set *set = given ? NULL : devices_choose_one(options->device, error);
    if (!given && (!set || !benchmark_has_device(set->cpu ? NULL : set->devices, error)))
        return false;
    *chosen = document_device_of(given ? given : set->devices);
    return true;
}

static bool is_duration(const char *what, double seconds, GError **error)
{
    return (seconds > 0 && seconds <= BENCH_LONGEST) ||
           fail(error, ERROR_INPUT, "%s must be above 0 and at most %.0f seconds", what, BENCH_LONGEST);
}

bool benchmark_start(benchmark *b, const char *command, const bench_options *options, const dev_info *device,
                     const reporter *out, GError **error)
{
    if (!is_duration("--time", options->time, error))
        return false;
    if (options->workers.timeout >= 0 && !is_duration("--timeout", options->workers.timeout, error))
        return false;
    document_device chosen;
    if (!file_can_write(options->csv, error) || !file_can_write(out->json, error) ||
        !choose_device(options, device, &chosen, error))
        return false;
    bool has_clock = chosen.info.features & DEV_TIMESTAMPS;
    g_strlcpy(chosen.clock, has_clock ? "device" : "host", sizeof chosen.clock);
    if (!has_clock)
        report(out, REPORT_NOTE, "%s has no timestamps, so times are by the host's clock", chosen.info.id);

    *b = (benchmark){
        .options = options,
        .out = out,
        .document = document_new(command, out->command_line, options->seed),
        .tuning = options->subjects ? NULL : tuning_load(&chosen.info),
        .plan = plan_new(),
    };
    document_add_device(b->document, chosen);
    b->request = (job_request){
        .ops = options->ops,
        .kernels = options->kernels,
        .shapes = options->shapes,
        .subjects = options->subjects,
        .device = &document_device_at(b->document, 0)->info,
        .seed = options->seed,
        .settings = {.seconds = options->time},
    };
    return true;
}

void benchmark_clear(benchmark *b)
{
    g_clear_pointer(&b->plan, g_ptr_array_unref);
    tuning_free(b->tuning);
    document_free(b->document);
}

void benchmark_plan_ceilings(benchmark *b, const test_plan *jobs)
{
    for (guint j = 0; j < jobs->len; j++) {
        const plan_job *job = jobs->pdata[j];
        if (job->refusal || !job_subject(job, 0)->type->device)
            continue;
        plan_job *first = timing_job_new(&b->request, timing_job_shape(job));
        job_add_subject(first, *job_subject(job, 0));
        job_listed_step(first, 0)->action = &action_ceilings;
        g_ptr_array_insert(b->plan, 0, first);
        return;
    }
}

typedef struct {
    benchmark *b;
    benchmark_taker *take;
    void *context;
} benchmark_pass;

static bool show_start(void *context, const plan_job *job, size_t test G_GNUC_UNUSED)
{
    const benchmark *b = ((benchmark_pass *)context)->b;
    g_autofree char *shape = op_shape_text(timing_job_shape(job), ',');
    guint index = 0;
    g_ptr_array_find(b->plan, job, &index);
    if (job_listed_step(job, 0)->action == &action_ceilings)
        report(b->out, REPORT_PROGRESS, "measuring the ceilings of %s", b->request.device->id);
    else
        report(b->out, REPORT_PROGRESS, "%s %s (%u more to come)", timing_job_shape(job)->op->name, shape,
               b->plan->len - index - 1);
    return true;
}

static bool take_ceilings(benchmark *b, const test_result *r, GError **error)
{
    const dev_info *device = b->request.device;
    if (r->status == STATUS_SKIP)
        return fail(error, ERROR_UNSUPPORTED, "%s", r->message);
    if (r->status != STATUS_PASS)
        return fail(error, ERROR_DEVICE, "%s failed while its ceilings were measured: %s", device->id, r->message);
    document_device_at(b->document, 0)->ceilings = r->ceilings;
    g_autofree char *name = g_strdup_printf("%s (%s %s)", device->name, device->driver, device->driver_version);
    g_autoptr(GString) plain_name = g_string_new(NULL);
    escape_plain(plain_name, name);
    g_autofree char *best = timings_ceilings(&r->ceilings);
    report(b->out, REPORT_RESULTS, "%s: %s\nceilings: %s\n", device->id, plain_name->str, best);
    return true;
}

static bool take_test(void *context, const finished_test *done, GError **error)
{
    const benchmark_pass *pass = context;
    if (done->step.action == &action_ceilings)
        return take_ceilings(pass->b, done->results->pdata[0], error);
    for (guint i = 0; i < done->results->len; i++) {
        test_result *r = done->results->pdata[i];
        r->shape = op_shape_text(&done->step.c.shape, ',');
        figures_set_roofline(&r->timing, &done->step.c.shape, &document_device_at(pass->b->document, 0)->ceilings);
    }
    return pass->take(pass->context, done->job, done->results, error);
}

bool benchmark_run(benchmark *b, size_t workers, benchmark_taker *take, void *context, GError **error)
{
    plan_runner runner = {
        .workers = b->options->workers,
        .actions = (const plan_action *const[]){&action_ceilings, &action_qualify, &action_time, NULL},
        .context = &(benchmark_pass){.b = b, .take = take, .context = context},
        .wants = show_start,
        .take = take_test,
    };
    runner.workers.jobs = workers;
    if (runner.workers.timeout < 0)
        runner.workers.timeout = MAX(LEAST_TIMEOUT, TIMEOUT_PER_TIME * b->options->time);
    bool ok = plan_run(b->plan, &runner, error);
    g_ptr_array_set_size(b->plan, 0);
    return ok;
}

void benchmark_keep(benchmark *b, GPtrArray *results)
{
    for (guint i = 0; i < results->len; i++)
        g_ptr_array_add(b->document->results, result_ref(results->pdata[i]));
}

void benchmark_show_table(const benchmark *b, const text_table *table)
{
    if (!text_table_rows(table))
        return;
    g_autoptr(GString) text = g_string_new("\n");
    text_table_plain(text, table);
    report(b->out, REPORT_RESULTS, "%s", text->str);
}

void benchmark_show(benchmark *b)
{
    const GPtrArray *results = b->document->results;
    g_autoptr(text_table) table = timings_table(results, b->shown);
    benchmark_show_table(b, table);
    for (; b->shown < results->len; b->shown++) {
        const test_result *r = results->pdata[b->shown];
        if (!r->replay)
            continue;
        g_autoptr(GString) replay = g_string_new(NULL);
        escape_plain(replay, r->replay);
        report(b->out, REPORT_RESULTS, "replay: %s\n", replay->str);
    }
}

bool benchmark_finish(benchmark *b, result_counts *counts, GError **error)
{
    benchmark_show(b);
    b->document->interrupted = pool_interrupted();
    result_stream results = result_stream_of(b->document->results);
    *counts = result_stream_count(results);
    g_autoptr(GString) csv = g_string_new(NULL);
    timings_csv(csv, b->document);
    if (b->options->csv && !file_write(b->options->csv, csv->str, csv->len, error))
        return false;
    return document_write(b->document, results, b->out->json, error);
}
