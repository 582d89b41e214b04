#include "bench/model_tests.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "bench/tokens.h"
#include "report/timings.h"

enum { DEFAULT_REPEATS = 5, MOST_TOKENS = 1 << 24, MOST_CHECKERS = 12 };

/* What one worker may need to check a model's largest shape. */
static const uint64_t CHECKER_BYTES = 6ULL << 30;

void model_tests_clear(model_tests *m)
{
    model_setup_clear(&m->model);
    g_clear_pointer(&m->tests, g_array_unref);
}

static const tokens_test *test_at(const model_tests *m, size_t index)
{
    return &g_array_index(m->tests, tokens_test, index);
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

static void add_tests(model_tests *m, bool decode, const GArray *counts, size_t depth)
{
    for (size_t i = 0; i < counts->len; i++) {
        tokens_test test = {
            .decode = decode,
            .tokens = (size_t)g_array_index(counts, int64_t, i),
            .depth = depth,
            .output = m->options.argmax ? MODEL_ARGMAX : MODEL_LOGITS,
        };
        if (test.tokens)
            g_array_append_val(m->tests, test);
    }
}

static bool read_tests(model_tests *m, GError **error)
{
    const model_test_options *given = &m->options;
    g_autoptr(GArray) prompts = read_counts("-p", given->prompts ? given->prompts : "512", error);
    g_autoptr(GArray) decodes = prompts ? read_counts("-n", given->decodes ? given->decodes : "128", error) : NULL;
    g_autoptr(GArray) depths = decodes ? read_counts("--depth", given->depths ? given->depths : "0", error) : NULL;
    if (!depths)
        return false;
    for (size_t i = 0; i < depths->len; i++) {
        add_tests(m, false, prompts, (size_t)g_array_index(depths, int64_t, i));
        add_tests(m, true, decodes, (size_t)g_array_index(depths, int64_t, i));
    }
    return m->tests->len || fail(error, ERROR_INPUT, "-p, -n and --depth leave no test");
}

bool model_tests_open(model_tests *m, const model_test_options *options, const bench_options *bench,
                      const reporter *out, GError **error)
{
    if (bench->shapes)
        return fail(error, ERROR_INPUT, "--model gives the shapes, so it takes no --shape");
    m->options = *options;
    m->tests = g_array_new(false, false, sizeof(tokens_test));
    model_setup_options setup = options->setup;
    setup.device = bench->device;
    setup.kernels = bench->kernels;
    setup.past_context = true;
    setup.no_check = true; /* the checks here take every shape */
    if (!read_tests(m, error) || !model_setup_open(&m->model, &setup, out, error) ||
        !benchmark_has_device(m->model.info, error))
        return false;

    size_t context = 0, at_once = 1;
    for (size_t i = 0; i < m->tests->len; i++) {
        const tokens_test *test = test_at(m, i);
        context = MAX(context, test->depth + test->tokens);
        at_once = MAX(at_once, test->decode ? 1 : test->tokens);
    }
    if (!model_setup_plan(&m->model, context, at_once, error))
        return false;
    const model_summary *s = model_plan_summary(m->model.plan);
    return s->context >= context ||
           fail(error, ERROR_UNSUPPORTED, "the tests need %zu positions, and there are %zu, %s", context, s->context,
                s->context_limit ? s->context_limit : "the model's");
}

static bool find_uses(model_tests *m, bool last_only, GError **error)
{
    for (size_t i = 0; i < m->tests->len; i++)
        if (!tokens_test_uses(m->model.plan, test_at(m, i), last_only, m->model.uses, error))
            return false;
    return true;
}

static bool plan_use(const model_use *use, const job_request *request, bool replacing, test_plan *plan, GError **error)
{
    g_autoptr(plan_job) others = timing_job_new(request, &use->shape);
    if (!timing_job_add_subjects(request, others, error))
        return false;
    g_autoptr(plan_job) job = timing_job_new(request, &use->shape);
    job->number = use->moves;
    timing_job_add_kernel(request, job, use->kernel);
    for (size_t i = 0; i < others->subjects->len; i++) {
        const kernel *k = job_subject(others, i)->kernel;
        if (!tuning_same_family(k, use->kernel) && (!replacing || tuning_interchangeable(k, use->kernel)))
            timing_job_add_kernel(request, job, k);
    }
    if (!replacing || job->subjects->len > 1 || use->kernel->tunables->len)
        plan_add(plan, g_steal_pointer(&job));
    return true;
}

bool model_tests_plan_kernels(model_tests *m, const job_request *request, bool replacing, test_plan *plan,
                              GError **error)
{
    bool named = request->ops && !g_strv_contains((const char *const *)request->ops, "all");
    g_autoptr(GPtrArray) ops = named ? op_find_all(request->ops, error) : NULL;
    if ((named && !ops) || !find_uses(m, true, error))
        return false;
    for (const op_def *const *op = op_table; *op; op++) {
        if (named && !g_ptr_array_find(ops, *op, NULL))
            continue;
        for (size_t i = 0; i < m->model.uses->len; i++) {
            const model_use *use = &g_array_index(m->model.uses, model_use, i);
            if (use->shape.op == *op && !plan_use(use, request, replacing, plan, error))
                return false;
        }
    }
    return plan->len || fail(error, ERROR_UNSUPPORTED, "this run of %s has no node %s%s", m->model.file->name,
                             named ? "of such an op" : "that can be tuned", named && replacing ? " to tune" : "");
}

/* A kernel that could not be judged leaves the model untimed, as one that failed does. */
static bool take_check(void *context, const plan_job *job G_GNUC_UNUSED, GPtrArray *results,
                       GError **error G_GNUC_UNUSED)
{
    const result_document *d = ((benchmark *)context)->document;
    test_result *r = results->pdata[0];
    g_ptr_array_add(r->status == STATUS_PASS ? d->checked : d->results, result_ref(r));
    return true;
}

static bool check_kernels(model_tests *m, benchmark *b, GError **error)
{
    g_autoptr(test_plan) checks = plan_new();
    size_t shortened = tokens_plan_checks(m->model.uses, &b->request, checks);
    b->document->checked = result_array_new();
    /* The ceilings are measured while nothing else runs. */
    benchmark_plan_ceilings(b, checks);
    if (!benchmark_run(b, 1, NULL, NULL, error))
        return false;
    g_ptr_array_extend_and_steal(b->plan, g_steal_pointer(&checks));
    size_t workers = CLAMP(MIN(memory_available() / CHECKER_BYTES, g_get_num_processors()), 1, MOST_CHECKERS);
    if (!benchmark_run(b, workers, take_check, b, error))
        return false;
    report(b->out, REPORT_RESULTS, "checked: the kernels passed at %u of the model's %u shapes",
           b->document->checked->len, m->model.uses->len);
    report(b->out, REPORT_RESULTS, shortened ? " (%zu with fewer tokens, for the oracle's sake)\n" : "\n", shortened);
    return true;
}

static test_result *start_result(const model_setup *m, const tokens_test *test)
{
    const model_summary *s = model_plan_summary(m->plan);
    test_result *r = result_new();
    r->case_id = tokens_test_name(test);
    r->op = g_strdup("model");
    r->kernel = g_strdup(m->file->name);
    r->device = g_strdup(m->info->id);
    r->model = (result_model){
        .name = g_strdup(m->file->name),
        .weights = g_strdup(ref_type_names[s->weights]),
        .cache = g_strdup(ref_type_names[s->cache]),
        .activations = g_strdup(s->activations),
        .tokens = test->tokens,
        .depth = test->depth,
        .batch = s->batch,
    };
    return r;
}

static bool time_test(const model_setup *m, benchmark *b, const tokens_run *run, const tokens_test *test,
                      GError **error)
{
    test_result *r = start_result(m, test);
    g_ptr_array_add(b->document->results, r);
    report(b->out, REPORT_PROGRESS, "timing %s", r->case_id);
    if (!tokens_measure(run, test, r, error))
        return false;
    r->model.device_bytes = dev_allocated(launcher_device(m->launcher));
    g_autoptr(text_table) profile = timings_profile_table(&r->model);
    if (run->profile)
        report(b->out, REPORT_RESULTS, "\none pass of %s, which takes %s with a timestamp after each node:", r->case_id,
               text_seconds(r->model.profile_seconds).text);
    benchmark_show_table(b, profile);
    return true;
}

static bool time_tests(model_tests *m, benchmark *b, json_t *trace, GError **error)
{
    size_t deepest = 0;
    for (size_t i = 0; i < m->tests->len; i++)
        deepest = MAX(deepest, test_at(m, i)->depth);
    if (!model_setup_load(&m->model, error) || !model_session_fill(m->model.session, deepest, error))
        return false;
    const tokens_run run = {
        .plan = m->model.plan,
        .session = m->model.session,
        .vocab = m->model.file->config.vocab,
        .repeats = m->options.repeats ? m->options.repeats : DEFAULT_REPEATS,
        .seed = b->options->seed,
        .ceilings = document_device_at(b->document, 0)->ceilings,
        .profile = m->model.info->features & DEV_TIMESTAMPS,
        .trace = trace,
    };
    for (size_t i = 0; i < m->tests->len; i++)
        if (!time_test(&m->model, b, &run, test_at(m, i), error))
            return false;
    const model_summary *s = model_plan_summary(m->model.plan);
    g_autoptr(text_table) rates = timings_model_table(b->document->results);
    benchmark_show_table(b, rates);
    report(b->out, REPORT_RESULTS,
           "\n%s weights, %s cache, %s activations; device memory %s, with weights %s and cache %s\n",
           ref_type_names[s->weights], ref_type_names[s->cache], s->activations,
           text_bytes((double)dev_allocated(launcher_device(m->model.launcher))).text,
           text_bytes((double)s->weight_bytes).text, text_bytes((double)s->cache_bytes).text);
    return true;
}

bool model_tests_run(model_tests *m, benchmark *b, GError **error)
{
    const char *trace_path = m->options.trace;
    if (trace_path && !(m->model.info->features & DEV_TIMESTAMPS))
        return fail(error, ERROR_UNSUPPORTED, "--trace needs timestamps, which %s lacks", m->model.info->id);
    if (!file_can_write(trace_path, error) || !model_plan_fits(m->model.plan, 0, error) ||
        !find_uses(m, false, error) || !check_kernels(m, b, error))
        return false;
    if (b->document->results->len || pool_interrupted())
        return true;

    g_autoptr(json_t) trace = trace_path ? json_pack("{ss s[]}", "displayTimeUnit", "ns", "traceEvents") : NULL;
    if (!time_tests(m, b, json_object_get(trace, "traceEvents"), error))
        return false;
    g_autofree char *text = json_dumps(trace, JSON_COMPACT | JSON_REAL_PRECISION(14));
    return !trace_path || file_write(trace_path, text, strlen(text), error);
}
