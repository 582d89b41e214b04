#include "bench/tokens.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "bench/profile.h"
#include "bench/sampler.h"
#include "bench/stats.h"
#include "op/shape.h"
#include "report/timings.h"

enum { DEFAULT_REPEATS = 5, MOST_CHECKERS = 12 };

/* What one worker may need to check a model's largest shape. */
static const uint64_t CHECKER_BYTES = 6ULL << 30;

/* A kernel that could not be judged leaves the model untimed, as one that failed does. */
static bool take_check(benchmark *b, const plan_job *job G_GNUC_UNUSED, GPtrArray *results,
                       GError **error G_GNUC_UNUSED)
{
    test_result *r = results->pdata[0];
    g_ptr_array_add(r->status == STATUS_PASS ? b->document->checked : b->document->results, result_ref(r));
    return true;
}

static bool check_kernels(benchmark *b, GError **error)
{
    g_autoptr(test_plan) checks = plan_new();
    size_t shortened = 0;
    if (!model_tests_plan_checks(&b->model, &b->request, checks, &shortened, error))
        return false;
    b->document->checked = result_array_new();
    /* The ceilings are measured while nothing else runs. */
    benchmark_plan_ceilings(b, checks);
    if (!benchmark_run(b, 1, NULL, error))
        return false;
    g_ptr_array_extend_and_steal(b->plan, g_steal_pointer(&checks));
    size_t workers = CLAMP(MIN(memory_available() / CHECKER_BYTES, g_get_num_processors()), 1, MOST_CHECKERS);
    if (!benchmark_run(b, workers, take_check, error))
        return false;
    report(b->out, REPORT_RESULTS, "checked: the kernels passed at %u of the model's %u shapes",
           b->document->checked->len, b->model.setup.uses->len);
    report(b->out, REPORT_RESULTS, shortened ? " (%zu with fewer tokens, for the oracle's sake)\n" : "\n", shortened);
    return true;
}

static bool run_once(model_session *session, const tokens_test *test, const int32_t *tokens, void *output,
                     GError **error)
{
    size_t step = test->decode ? 1 : test->tokens;
    for (size_t done = 0; done < test->tokens; done += step) {
        const model_request request = {
            .tokens = tokens + done, .n_tokens = step, .pos = test->depth + done, .output = test->output};
        if (!model_session_eval(session, &request, output, error))
            return false;
    }
    return true;
}

/* Decoding warms up on its last token and its first. */
static bool warm_up_once(model_session *session, const tokens_test *test, const int32_t *tokens, void *output,
                         GError **error)
{
    if (!test->decode)
        return run_once(session, test, tokens, output, error);
    tokens_test first = {.decode = true, .tokens = 1, .depth = test->depth, .output = test->output}, last = first;
    last.depth += test->tokens - 1;
    return run_once(session, &last, tokens, output, error) && run_once(session, &first, tokens, output, error);
}

/* The first pass compiles and records, so the device idles through most of it. */
static bool warm_up(const model_setup *m, const tokens_test *test, const int32_t *tokens, void *output, GError **error)
{
    if (!warm_up_once(m->session, test, tokens, output, error))
        return false;
    for (workload_time start = workload_now(); workload_since(start).seconds < sampler_wake_up_seconds(m->info);)
        if (!warm_up_once(m->session, test, tokens, output, error))
            return false;
    return true;
}

/* Draws the tokens anew for each repeat. */
static bool time_repeats(const benchmark *b, const tokens_test *test, int32_t *tokens, test_result *r, GError **error)
{
    const model_setup *m = &b->model.setup;
    g_autofree float *output = memory_new(m->file->config.vocab, sizeof *output, "the logits", error);
    if (!output)
        return false;
    size_t repeats = b->model.options.repeats ? b->model.options.repeats : DEFAULT_REPEATS;
    g_autofree double *seconds = g_new(double, repeats), *cpu_seconds = g_new(double, repeats);
    r->model.repeats = g_new0(double, repeats);
    r->model.n_repeats = repeats;
    rng draws = rng_stream(b->request.options.seed, "tokens");
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        for (size_t i = 0; i < test->tokens; i++)
            tokens[i] = (int32_t)rng_below(&draws, m->file->config.vocab);
        if (!repeat && !warm_up(m, test, tokens, output, error))
            return false;
        workload_time start = workload_now();
        if (!run_once(m->session, test, tokens, output, error))
            return false;
        workload_time taken = workload_since(start);
        seconds[repeat] = taken.seconds;
        cpu_seconds[repeat] = taken.cpu_seconds;
        r->model.repeats[repeat] = (double)test->tokens / seconds[repeat];
        r->model.mean_tokens_per_s += r->model.repeats[repeat] / (double)repeats;
    }
    stats_set_seconds(&r->timing, stats_of(seconds, repeats));
    if (m->info->kind == DEV_SOFTWARE)
        stats_set_cpu_seconds(&r->timing, stats_of(cpu_seconds, repeats));
    r->model.tokens_per_s = (double)test->tokens / r->timing.seconds.value;
    return true;
}

/* Decoding is bound by what a token reads. */
static bool set_bandwidth(const benchmark *b, const model_request *typical, test_result *r, GError **error)
{
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    if (!model_plan_uses(b->model.setup.plan, typical, uses, error))
        return false;
    double bytes = 0;
    for (const model_use *use = (model_use *)uses->data; use < (model_use *)uses->data + uses->len; use++)
        bytes += op_shape_bytes(&use->shape) * (double)use->n_nodes;
    r->model.token_bytes = (uint64_t)bytes;
    r->timing.gb_per_s = bytes * r->model.tokens_per_s / 1e9;
    if (b->device->ceilings.read_gb_per_s > 0)
        r->timing.read_share = r->timing.gb_per_s / b->device->ceilings.read_gb_per_s;
    return true;
}

static test_result *start_result(const model_setup *m, const tokens_test *test)
{
    const model_summary *s = model_plan_summary(m->plan);
    test_result *r = result_new();
    r->case_id =
        g_strdup_printf(test->depth ? "%s%zu@%zu" : "%s%zu", test->decode ? "tg" : "pp", test->tokens, test->depth);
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

/* A model has no yardsticks, but `compare` must know how much of its time is the unsteady cost of dispatches. */
static void set_dispatch_time(const benchmark *b, const tokens_test *test, test_result *r)
{
    double passes = (double)(test->decode ? test->tokens : 1 + (test->tokens - 1) / r->model.batch);
    for (size_t i = 0; r->timing.cpu_seconds_calm > 0 && i < r->model.n_profile; i++)
        r->timing.dispatch_cpu_time +=
            passes * (double)r->model.profile[i].count * b->device->ceilings.dispatch_seconds;
}

static bool time_test(benchmark *b, const tokens_test *test, json_t *trace, GError **error)
{
    model_setup *m = &b->model.setup;
    test_result *r = start_result(m, test);
    g_ptr_array_add(b->document->results, r);
    report(b->out, REPORT_PROGRESS, "timing %s", r->case_id);
    g_autofree int32_t *tokens = memory_new(test->tokens, sizeof *tokens, "the tokens", error);
    if (!tokens || !time_repeats(b, test, tokens, r, error))
        return false;
    model_setup_note_barriers(m);
    r->model.overlap = test->decode && model_plan_summary(m->plan)->overlaps;

    model_request typical = model_tests_pass(&b->model, test, test->decode ? test->tokens / 2 : 0);
    typical.tokens = tokens;
    if (test->decode && !set_bandwidth(b, &typical, r, error))
        return false;
    if (m->info->features & DEV_TIMESTAMPS) {
        if (!profile_pass(m->session, &typical, r, trace, error))
            return false;
        set_dispatch_time(b, test, r);
        report(b->out, REPORT_RESULTS, "\none pass of %s, which takes %s with a timestamp after each node:", r->case_id,
               text_seconds(r->model.profile_seconds).text);
        benchmark_show_table(b, timings_profile_table(&r->model));
    }
    r->model.device_bytes = dev_allocated(launcher_device(m->launcher));
    return true;
}

static bool time_tests(benchmark *b, json_t *trace, GError **error)
{
    model_setup *m = &b->model.setup;
    if (!model_setup_admit(m, error) || !model_setup_load(m, error) ||
        !model_session_fill(m->session, b->model.deepest, error))
        return false;
    for (size_t i = 0; i < b->model.tests->len; i++)
        if (!time_test(b, &g_array_index(b->model.tests, tokens_test, i), trace, error))
            return false;
    benchmark_show_table(b, timings_model_table(b->document->results, NULL));
    const model_summary *s = model_plan_summary(m->plan);
    report(b->out, REPORT_RESULTS,
           "\n%s weights, %s cache, %s activations; device memory %s, with weights %s and cache %s\n",
           ref_type_names[s->weights], ref_type_names[s->cache], s->activations,
           text_bytes((double)dev_allocated(launcher_device(m->launcher))).text,
           text_bytes((double)s->weight_bytes).text, text_bytes((double)s->cache_bytes).text);
    return true;
}

bool tokens_run(benchmark *b, GError **error)
{
    const char *trace_path = b->model.options.trace;
    if (trace_path && !(b->device->info.features & DEV_TIMESTAMPS))
        return fail(error, ERROR_UNSUPPORTED, "--trace needs timestamps, which %s lacks", b->device->info.id);
    if (!file_can_write(trace_path, error) || !model_plan_fits(b->model.setup.plan, 0, error) ||
        !check_kernels(b, error))
        return false;
    if (b->document->results->len || pool_interrupted())
        return true;

    g_autoptr(json_t) trace = trace_path ? json_pack("{ss s[]}", "displayTimeUnit", "ns", "traceEvents") : NULL;
    if (!time_tests(b, json_object_get(trace, "traceEvents"), error))
        return false;
    g_autofree char *text = json_dumps(trace, JSON_COMPACT | JSON_REAL_PRECISION(14));
    return !trace_path || file_write(trace_path, text, strlen(text), error);
}
