#include "bench/model_tests.h"

#include "base/text.h"
#include "bench/measure.h"
#include "bench/periodic_case.h"
#include "op/shape.h"

enum { MOST_TOKENS = 1 << 24, FEWEST_CHECKED_TOKENS = 32 };

/* In op_shape_work()'s units: a few seconds of the oracle's. */
static const double CHECK_WORK = 1e9;

void model_tests_clear(model_tests *m)
{
    model_setup_clear(&m->setup);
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

static void add_tests(model_tests *m, bool decode, const GArray *counts, size_t depth)
{
    for (size_t i = 0; i < counts->len; i++) {
        tokens_test test = {
            .decode = decode,
            .tokens = (size_t)g_array_index(counts, int64_t, i),
            .depth = depth,
            .output = m->options.argmax ? MODEL_ARGMAX : MODEL_LOGITS,
        };
        if (!test.tokens)
            continue;
        g_array_append_val(m->tests, test);
        m->context = MAX(m->context, depth + test.tokens);
        m->at_once = MAX(m->at_once, decode ? 1 : test.tokens);
        m->deepest = MAX(m->deepest, depth);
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
    setup.limits = bench->limits;
    setup.kernels = bench->kernels;
    setup.past_context = true;
    setup.for_shapes |= bench->ops != NULL;
    if (setup.for_shapes && setup.overlap == MODEL_OVERLAP_ON)
        return fail(error, ERROR_INPUT, "--overlap is of a whole model, and here its kernels are timed one by one");
    if (setup.for_shapes)
        setup.overlap = MODEL_OVERLAP_OFF;
    setup.no_check = true; /* the checks here take every shape */
    return read_tests(m, error) && model_setup_open(&m->setup, &setup, out, error);
}

bool model_tests_plan(model_tests *m, GError **error)
{
    if (!model_setup_plan(&m->setup, m->context, m->at_once, error))
        return false;
    const model_summary *s = model_plan_summary(m->setup.plan);
    return s->context >= m->context ||
           fail(error, ERROR_UNSUPPORTED, "the tests need %zu positions, and there are %zu, %s", m->context, s->context,
                s->context_limit ? s->context_limit : "the model's");
}

model_request model_tests_pass(const model_tests *m, const tokens_test *test, size_t done)
{
    size_t count = test->decode ? 1 : MIN(test->tokens - done, model_plan_summary(m->setup.plan)->batch);
    bool gives = test->decode || done + count == test->tokens;
    return (model_request){
        .n_tokens = count, .pos = test->depth + done, .output = gives ? test->output : MODEL_NOTHING};
}

static bool has_kernel(const GArray *uses, const kernel *k)
{
    for (size_t i = 0; i < uses->len; i++)
        if (g_array_index(uses, model_use, i).kernel == k)
            return true;
    return false;
}

static bool add_other_kernels(model_plan *plan, const model_request *pass, GArray *uses, GError **error)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(model_use));
    if (!model_plan_uses(plan, pass, found, error))
        return false;
    for (size_t i = 0; i < found->len; i++)
        if (!has_kernel(uses, g_array_index(found, model_use, i).kernel))
            g_array_append_val(uses, g_array_index(found, model_use, i));
    return true;
}

/* Adds the tests' uses to the model's: with `last_only`, those of each test's last pass alone. */
static bool find_uses(model_tests *m, bool last_only, GError **error)
{
    for (size_t i = 0; i < m->tests->len; i++) {
        const tokens_test *test = &g_array_index(m->tests, tokens_test, i);
        model_request pass;
        for (size_t done = 0; done < test->tokens; done += pass.n_tokens) {
            pass = model_tests_pass(m, test, done);
            bool is_wanted = done + pass.n_tokens == test->tokens || (!last_only && (!test->decode || !done));
            if (is_wanted && !model_plan_uses(m->setup.plan, &pass, m->setup.uses, error))
                return false;
        }
        for (size_t done = 1; test->decode && !last_only && done + 1 < test->tokens; done++) {
            pass = model_tests_pass(m, test, done);
            if (!add_other_kernels(m->setup.plan, &pass, m->setup.uses, error))
                return false;
        }
    }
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
    char **names = request->options.ops;
    bool named = names && !g_strv_contains((const char *const *)names, "all");
    g_autoptr(GPtrArray) ops = named ? op_find_all(names, error) : NULL;
    if ((named && !ops) || !find_uses(m, true, error))
        return false;
    for (const op_def *const *op = op_all(); *op; op++) {
        if (named && !g_ptr_array_find(ops, *op, NULL))
            continue;
        for (size_t i = 0; i < m->setup.uses->len; i++) {
            const model_use *use = &g_array_index(m->setup.uses, model_use, i);
            if (use->shape.op == *op && !plan_use(use, request, replacing, plan, error))
                return false;
        }
    }
    return plan->len || fail(error, ERROR_UNSUPPORTED, "this run of %s has no node %s%s", m->setup.file->name,
                             named ? "of such an op" : "that can be tuned", named && replacing ? " to tune" : "");
}

static bool shorten(op_shape *shape, const kernel *k, const dev_info *device)
{
    int tokens = op_find_variable(shape->op, "n_tokens", NULL);
    bool shortened = false;
    while (tokens >= 0 && shape->value[tokens] / 2 >= FEWEST_CHECKED_TOKENS && periodic_case_work(shape) > CHECK_WORK) {
        op_shape half = *shape;
        op_shape_set(&half, tokens, shape->value[tokens] / 2);
        if (!op_shape_finish(&half, NULL) || !kernel_fits(k, device, &half, GUARD_BYTES, NULL))
            break;
        *shape = half;
        shortened = true;
    }
    return shortened;
}

static int costliest_first(const void *first, const void *second)
{
    double a = periodic_case_work(timing_job_shape(*(plan_job *const *)first));
    double b = periodic_case_work(timing_job_shape(*(plan_job *const *)second));
    return (a < b) - (a > b);
}

bool model_tests_plan_checks(model_tests *m, const job_request *request, test_plan *plan, size_t *shortened,
                             GError **error)
{
    if (!find_uses(m, false, error))
        return false;
    for (size_t i = 0; i < m->setup.uses->len; i++) {
        const model_use *use = &g_array_index(m->setup.uses, model_use, i);
        op_shape shape = use->shape;
        *shortened += shorten(&shape, use->kernel, request->device);
        plan_job *job = plan_add(plan, timing_job_new(request, &shape));
        timing_job_add_kernel(request, job, use->kernel);
        job_listed_step(job, 0)->action = &action_qualify;
    }
    g_ptr_array_sort(plan, costliest_first);
    return true;
}
