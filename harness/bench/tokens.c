#include "bench/tokens.h"

#include "base/memory.h"
#include "bench/figures.h"
#include "bench/measure.h"
#include "bench/periodic_case.h"
#include "bench/profile.h"
#include "op/shape.h"

/* In op_shape_work()'s units: a few seconds of the oracle's. */
static const double CHECK_WORK = 1e9;
enum { FEWEST_CHECKED_TOKENS = 32 };

char *tokens_test_name(const tokens_test *test)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s%zu", test->decode ? "tg" : "pp", test->tokens);
    if (test->depth)
        g_string_append_printf(name, "@%zu", test->depth);
    return g_string_free(name, false);
}

/* The pass that starts `done` tokens into a test. */
static model_request pass_at(const model_plan *plan, const tokens_test *test, size_t done)
{
    size_t count = test->decode ? 1 : MIN(test->tokens - done, model_plan_summary(plan)->batch);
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

bool tokens_test_uses(model_plan *plan, const tokens_test *test, bool last_only, GArray *uses, GError **error)
{
    model_request pass;
    for (size_t done = 0; done < test->tokens; done += pass.n_tokens) {
        pass = pass_at(plan, test, done);
        bool last = done + pass.n_tokens == test->tokens;
        if ((last || (!last_only && (!test->decode || !done))) && !model_plan_uses(plan, &pass, uses, error))
            return false;
    }
    for (size_t done = 1; test->decode && !last_only && done + 1 < test->tokens; done++) {
        pass = pass_at(plan, test, done);
        if (!add_other_kernels(plan, &pass, uses, error))
            return false;
    }
    return true;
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

size_t tokens_plan_checks(const GArray *uses, const job_request *request, test_plan *plan)
{
    size_t shortened = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const model_use *use = &g_array_index(uses, model_use, i);
        op_shape shape = use->shape;
        shortened += shorten(&shape, use->kernel, request->device);
        plan_job *job = plan_add(plan, timing_job_new(request, &shape));
        timing_job_add_kernel(request, job, use->kernel);
        job_listed_step(job, 0)->action = &action_qualify;
    }
    g_ptr_array_sort(plan, costliest_first);
    return shortened;
}

static bool run_once(const tokens_run *run, const tokens_test *test, const int32_t *tokens, void *output,
                     GError **error)
{
    size_t step = test->decode ? 1 : test->tokens;
    for (size_t done = 0; done < test->tokens; done += step) {
        const model_request request = {
            .tokens = tokens + done, .n_tokens = step, .pos = test->depth + done, .output = test->output};
        if (!model_session_eval(run->session, &request, output, error))
            return false;
    }
    return true;
}

/* Decoding warms up on its last token and its first. */
static bool warm_up(const tokens_run *run, const tokens_test *test, const int32_t *tokens, void *output, GError **error)
{
    if (!test->decode)
        return run_once(run, test, tokens, output, error);
    tokens_test first = {.decode = true, .tokens = 1, .depth = test->depth, .output = test->output}, last = first;
    last.depth += test->tokens - 1;
    return run_once(run, &last, tokens, output, error) && run_once(run, &first, tokens, output, error);
}

static void set_rates(test_result *r, const tokens_test *test, const double *seconds, size_t repeats)
{
    figures_set_seconds(&r->timing, stats_of(seconds, repeats));
    result_model *model = &r->model;
    model->tokens_per_s = (double)test->tokens / r->timing.seconds.value;
    model->repeats = g_new(double, repeats);
    model->n_repeats = repeats;
    for (size_t i = 0; i < repeats; i++) {
        model->repeats[i] = (double)test->tokens / seconds[i];
        model->mean_tokens_per_s += model->repeats[i] / (double)repeats;
    }
}

/* Decoding is bound by what a token reads. */
static bool set_bandwidth(const tokens_run *run, const model_request *typical, test_result *r, GError **error)
{
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    if (!model_plan_uses(run->plan, typical, uses, error))
        return false;
    double bytes = 0;
    for (const model_use *use = (model_use *)uses->data; use < (model_use *)uses->data + uses->len; use++)
        bytes += op_shape_bytes(&use->shape) * (double)use->n_nodes;
    r->model.token_bytes = (uint64_t)bytes;
    r->timing.gb_per_s = bytes * r->model.tokens_per_s / 1e9;
    if (run->ceilings.read_gb_per_s > 0)
        r->timing.read_share = r->timing.gb_per_s / run->ceilings.read_gb_per_s;
    return true;
}

bool tokens_measure(const tokens_run *run, const tokens_test *test, test_result *r, GError **error)
{
    g_autofree int32_t *tokens = memory_new(test->tokens, sizeof *tokens, "the tokens", error);
    g_autofree float *output = tokens ? memory_new(run->vocab, sizeof *output, "the logits", error) : NULL;
    if (!output)
        return false;
    g_autofree double *seconds = g_new(double, run->repeats);
    rng draws = rng_stream(run->seed, "tokens");
    for (size_t repeat = 0; repeat < run->repeats; repeat++) {
        for (size_t i = 0; i < test->tokens; i++)
            tokens[i] = (int32_t)rng_below(&draws, run->vocab);
        if (!repeat && !warm_up(run, test, tokens, output, error))
            return false;
        double start = workload_now().seconds;
        if (!run_once(run, test, tokens, output, error))
            return false;
        seconds[repeat] = workload_now().seconds - start;
    }
    set_rates(r, test, seconds, run->repeats);

    model_request typical = pass_at(run->plan, test, test->decode ? test->tokens / 2 : 0);
    typical.tokens = tokens;
    if (test->decode && !set_bandwidth(run, &typical, r, error))
        return false;
    return !run->profile || profile_pass(run->session, &typical, r, run->trace, error);
}
