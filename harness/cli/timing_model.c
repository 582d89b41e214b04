#include "cli/timing_model.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "bench/tokens.h"
#include "check/pool.h"
#include "report/timings.h"

enum { DEFAULT_REPEATS = 5, MOST_TOKENS = 1 << 24, MOST_CHECKERS = 12 };

/* What one worker may need to check a model's largest shape. */
static const uint64_t CHECKER_BYTES = 6ULL << 30;

cli_timing_model_flags cli_timing_model_given;

void cli_timing_model_clear(cli_timing_model *m)
{
    cli_model_clear(&m->model);
    g_clear_pointer(&m->tests, g_array_unref);
}

static GArray *read_counts(const char *option, const char *text, GError **error)
{
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(int64_t));
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++) {
        int64_t count = 0;
        if (!text_integer(option, g_strstrip(*part), 0, MOST_TOKENS, &count, error))
            return NULL;
        g_array_append_val(counts, count);
    }
    return g_steal_pointer(&counts);
}

static void add_tests(GArray *tests, bool decode, const GArray *counts, size_t depth)
{
    for (size_t i = 0; i < counts->len; i++) {
        tokens_test test = {decode, (size_t)g_array_index(counts, int64_t, i), depth,
                            cli_timing_model_given.argmax ? MODEL_ARGMAX : MODEL_LOGITS};
        if (test.tokens)
            g_array_append_val(tests, test);
    }
}

static bool read_tests(GArray *tests, GError **error)
{
    const cli_timing_model_flags *given = &cli_timing_model_given;
    g_autoptr(GArray) prompts = read_counts("-p", given->prompt ? given->prompt : "512", error);
    g_autoptr(GArray) decodes = prompts ? read_counts("-n", given->generate ? given->generate : "128", error) : NULL;
    g_autoptr(GArray) depths = decodes ? read_counts("--depth", given->depths ? given->depths : "0", error) : NULL;
    for (size_t i = 0; depths && i < depths->len; i++) {
        add_tests(tests, false, prompts, (size_t)g_array_index(depths, int64_t, i));
        add_tests(tests, true, decodes, (size_t)g_array_index(depths, int64_t, i));
    }
    return depths && (tests->len || fail(error, ERROR_INPUT, "-p, -n and --depth leave no test"));
}

static bool refuse_strays(GError **error)
{
    const cli_timing_model_flags *given = &cli_timing_model_given;
    const struct {
        const char *name;
        bool given;
    } options[] = {{"-p", given->prompt},
                   {"-n", given->generate},
                   {"--depth", given->depths},
                   {"-r", given->repeats},
                   {"--trace", given->trace},
                   {"--argmax", given->argmax},
                   {"--quantize", cli_model_given.quantize},
                   {"--cache", cli_model_given.cache},
                   {"--activations", cli_model_given.activations},
                   {"--batch", cli_model_given.batch}};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].given)
            return fail(error, ERROR_INPUT, "%s needs --model", options[i].name);
    return true;
}

bool cli_timing_model_open(cli_timing_model *m, bool tuned, GError **error)
{
    if (!cli_timing_model_given.path)
        return refuse_strays(error);
    if (cli_timing_given.shapes)
        return fail(error, ERROR_INPUT, "--model gives the shapes, so it takes no --shape");
    m->tests = g_array_new(false, false, sizeof(tokens_test));
    cli_model_given.kernels = cli_timing_given.kernels;
    cli_model_given.no_check = true; /* the checks here take every shape */
    cli_model_given.untuned = !tuned;
    if (!read_tests(m->tests, error) || !cli_model_open(&m->model, cli_timing_model_given.path, error) ||
        !cli_timing_is_device(m->model.info, error))
        return false;
    size_t context = 0, at_once = 1;
    for (const tokens_test *test = (tokens_test *)m->tests->data; test < (tokens_test *)m->tests->data + m->tests->len;
         test++) {
        context = MAX(context, test->depth + test->tokens);
        at_once = MAX(at_once, test->decode ? 1 : test->tokens);
    }
    m->model.options.past_context = true;
    if (!cli_model_plan(&m->model, context, at_once, error))
        return false;
    const model_summary *s = model_plan_summary(m->model.plan);
    return s->context >= context ||
           fail(error, ERROR_UNSUPPORTED, "the tests need %zu positions, and there are %zu, %s", context, s->context,
                s->context_limit ? s->context_limit : "the model's");
}

static bool find_uses(cli_timing_model *m, bool last_only, GError **error)
{
    for (size_t i = 0; i < m->tests->len; i++)
        if (!tokens_test_uses(m->model.plan, &g_array_index(m->tests, tokens_test, i), last_only, m->model.uses, error))
            return false;
    return true;
}

static bench_job *rivals_of(const model_use *use, const agenda *a, bool replacing, GError **error)
{
    GError *cause = NULL;
    g_autoptr(bench_job) all = agenda_job(a, &use->shape, &cause);
    if (cause) {
        g_propagate_error(error, cause);
        return NULL;
    }
    bench_job *job = bench_job_new(&use->shape);
    job->loose = use->moves;
    g_ptr_array_add(job->kernels, kernel_copy(use->kernel));
    for (size_t i = 0; all && i < all->kernels->len; i++) {
        const kernel *k = all->kernels->pdata[i];
        if (!tuning_same_family(k, use->kernel) && (!replacing || tuning_interchangeable(k, use->kernel)))
            g_ptr_array_add(job->kernels, kernel_copy(k));
    }
    return job;
}

bool cli_timing_model_jobs(cli_timing_model *m, const cli_timing *t, bool replacing, GQueue *jobs, GError **error)
{
    bool named = t->agenda.ops && !g_strv_contains((const char *const *)t->agenda.ops, "all");
    g_autoptr(GPtrArray) ops = named ? op_find_all(t->agenda.ops, error) : NULL;
    if ((named && !ops) || !find_uses(m, true, error))
        return false;
    for (const op_def *const *op = op_table; *op; op++)
        for (size_t i = 0; i < m->model.uses->len; i++) {
            const model_use *use = &g_array_index(m->model.uses, model_use, i);
            if (use->shape.op != *op || (ops && !g_ptr_array_find(ops, *op, NULL)))
                continue;
            g_autoptr(bench_job) job = rivals_of(use, &t->agenda, replacing, error);
            if (!job)
                return false;
            if (!replacing || job->kernels->len > 1 || use->kernel->tunables->len)
                g_queue_push_tail(jobs, g_steal_pointer(&job));
        }
    return jobs->length || fail(error, ERROR_UNSUPPORTED, "this run of %s has no node %s%s", m->model.file->name,
                                ops ? "of such an op" : "that",
                                !replacing ? ""
                                : ops      ? " to tune"
                                           : " can be tuned");
}

/* A kernel that could not be judged leaves the model untimed, as one that failed does. */
static bool take_check(void *context, const bench_job *job, json_t *results, GError **error G_GNUC_UNUSED)
{
    cli_timing *t = context;
    cli_timing_annotate(t, job, results);
    bool passed = g_str_equal(document_get_text(json_array_get(results, 0), "status"), "pass");
    return json_array_extend(passed ? json_object_get(t->document, "checked") : cli_timing_results(t), results) == 0;
}

static bool check_kernels(cli_timing_model *m, cli_timing *t, GError **error)
{
    size_t shortened = 0;
    tokens_check_jobs(m->model.uses, &t->device, &t->jobs, &shortened);
    json_object_set_new(t->document, "checked", json_array());
    t->runner.options.check_only = true;
    t->runner.done = take_check;
    t->runner.workers = CLAMP(MIN(memory_available() / CHECKER_BYTES, g_get_num_processors()), 1, MOST_CHECKERS);
    if (!bench_run(&t->runner, error))
        return false;
    cli_timing_print("checked: the kernels passed at %zu of the model's %u shapes",
                     json_array_size(json_object_get(t->document, "checked")), m->model.uses->len);
    cli_timing_print(shortened ? " (%zu with fewer tokens, for the oracle's sake)\n" : "\n", shortened);
    return true;
}

static json_t *start_result(const cli_model *m, const tokens_test *test)
{
    const model_summary *s = model_plan_summary(m->plan);
    g_autofree char *name = tokens_test_name(test);
    return json_pack("{ss ss so ss ss so sI sI ss ss ss sI}", "case", name, "op", "model", "kernel",
                     document_text(m->file->name), "device", m->info->id, "status", "pass", "model",
                     document_text(m->file->name), "tokens", (json_int_t)test->tokens, "depth", (json_int_t)test->depth,
                     "weights", ref_type_names[s->weights], "cache", ref_type_names[s->cache], "activations",
                     s->activations, "batch", (json_int_t)s->batch);
}

static bool time_tests(cli_timing_model *m, cli_timing *t, tokens_run *run, GError **error)
{
    size_t deepest = 0;
    for (size_t i = 0; i < m->tests->len; i++)
        deepest = MAX(deepest, g_array_index(m->tests, tokens_test, i).depth);
    if (!cli_model_load(&m->model, error) || !model_session_fill(m->model.session, deepest, error))
        return false;
    run->session = m->model.session;
    for (size_t i = 0; i < m->tests->len; i++) {
        const tokens_test *test = &g_array_index(m->tests, tokens_test, i);
        json_t *result = start_result(&m->model, test);
        json_array_append_new(cli_timing_results(t), result);
        cli_progress("timing %s", document_get_text(result, "case"));
        if (!tokens_measure(run, test, result, error))
            return false;
        json_object_set_new(result, "device_bytes",
                            json_integer((json_int_t)dev_allocated(launcher_device(m->model.launcher))));
        g_autoptr(text_table) profile = timings_profile_table(result);
        if (run->profile)
            cli_timing_print(
                "\none pass of %s, which takes %s with a timestamp after each node:", document_get_text(result, "case"),
                text_seconds(document_get_number(result, "profile_seconds")).text);
        cli_timing_print_table(profile);
    }
    const model_summary *s = model_plan_summary(m->model.plan);
    g_autoptr(text_table) rates = timings_model_table(cli_timing_results(t));
    cli_timing_print_table(rates);
    cli_timing_print("\n%s weights, %s cache, %s activations; device memory %s, with weights %s and cache %s\n",
                     ref_type_names[s->weights], ref_type_names[s->cache], s->activations,
                     text_bytes((double)dev_allocated(launcher_device(m->model.launcher))).text,
                     text_bytes((double)s->weight_bytes).text, text_bytes((double)s->cache_bytes).text);
    return true;
}

bool cli_timing_model_run(cli_timing_model *m, cli_timing *t, GError **error)
{
    const cli_timing_model_flags *given = &cli_timing_model_given;
    int64_t repeats = DEFAULT_REPEATS;
    bool has_clock = t->device.features & DEV_TIMESTAMPS;
    if (given->trace && !has_clock)
        return fail(error, ERROR_UNSUPPORTED, "--trace needs timestamps, which %s lacks", t->device.id);
    if ((given->repeats && !text_integer("-r", given->repeats, 1, 100000, &repeats, error)) ||
        !file_can_write(given->trace, error) || !model_plan_fits(m->model.plan, 0, error) ||
        !find_uses(m, false, error) || !check_kernels(m, t, error))
        return false;
    if (json_array_size(cli_timing_results(t)) || pool_interrupted())
        return true;

    const json_t *measured = json_object_get(json_array_get(json_object_get(t->document, "devices"), 0), "ceilings");
    g_autoptr(json_t) trace = json_pack("{ss s[]}", "displayTimeUnit", "ns", "traceEvents");
    tokens_run run = {.plan = m->model.plan,
                      .vocab = m->model.file->config.vocab,
                      .repeats = (unsigned)repeats,
                      .seed = t->runner.options.seed,
                      .read_ceiling = ceilings_from_json(measured).read,
                      .profile = has_clock,
                      .trace = given->trace ? json_object_get(trace, "traceEvents") : NULL};
    if (!time_tests(m, t, &run, error))
        return false;
    g_autofree char *text = json_dumps(trace, JSON_COMPACT | JSON_REAL_PRECISION(14));
    return !given->trace || file_write(given->trace, text, strlen(text), error);
}
