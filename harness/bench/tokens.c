#include "bench/tokens.h"

#include "base/memory.h"
#include "bench/periodic_case.h"
#include "bench/profile.h"
#include "bench/result.h"
#include "judge/trial.h"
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
    return (model_request){NULL, count, test->depth + done, gives ? test->output : MODEL_NOTHING};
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

static int dearest_first(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    double a = periodic_case_work(&((const bench_job *)first)->shape),
           b = periodic_case_work(&((const bench_job *)second)->shape);
    return (a < b) - (a > b);
}

void tokens_check_jobs(const GArray *uses, const dev_info *device, GQueue *jobs, size_t *shortened)
{
    *shortened = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const model_use *use = &g_array_index(uses, model_use, i);
        bench_job *job = bench_job_new(&use->shape);
        *shortened += shorten(&job->shape, use->kernel, device);
        g_ptr_array_add(job->kernels, kernel_copy(use->kernel));
        g_queue_push_tail(jobs, job);
    }
    g_queue_sort(jobs, dearest_first, NULL);
}

static bool run_once(const tokens_run *run, const tokens_test *test, const int32_t *tokens, void *output,
                     GError **error)
{
    size_t step = test->decode ? 1 : test->tokens;
    for (size_t done = 0; done < test->tokens; done += step)
        if (!model_session_eval(run->session, &(model_request){tokens + done, step, test->depth + done, test->output},
                                output, error))
            return false;
    return true;
}

/* Decoding warms up on its last token and its first. */
static bool warm_up(const tokens_run *run, const tokens_test *test, const int32_t *tokens, void *output, GError **error)
{
    if (!test->decode)
        return run_once(run, test, tokens, output, error);
    tokens_test first = {true, 1, test->depth, test->output}, last = first;
    last.depth += test->tokens - 1;
    return run_once(run, &last, tokens, output, error) && run_once(run, &first, tokens, output, error);
}

static void set_rates(json_t *result, const tokens_test *test, const double *seconds, size_t repeats)
{
    stats s = stats_of(seconds, repeats);
    json_t *rates = json_array();
    double sum = 0;
    for (size_t i = 0; i < repeats; i++) {
        sum += (double)test->tokens / seconds[i];
        json_array_append_new(rates, json_real((double)test->tokens / seconds[i]));
    }
    result_set_interval(result, "seconds", &s);
    json_object_update_new(result,
                           json_pack("{sf sf so}", "tokens_per_s", (double)test->tokens / s.median, "mean_tokens_per_s",
                                     sum / (double)repeats, "repeats_tokens_per_s", rates));
    result_warn_of_samples(result, &s);
}

/* Decoding is bound by what a token reads. */
static bool set_bandwidth(const tokens_run *run, const model_request *typical, json_t *result, GError **error)
{
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    if (!model_plan_uses(run->plan, typical, uses, error))
        return false;
    double bytes = 0;
    for (const model_use *use = (model_use *)uses->data; use < (model_use *)uses->data + uses->len; use++)
        bytes += op_shape_bytes(&use->shape) * (double)use->n_nodes;
    double rate = bytes * json_number_value(json_object_get(result, "tokens_per_s"));
    json_object_update_new(result, json_pack("{sI sf}", "token_bytes", (json_int_t)bytes, "gb_per_s", rate / 1e9));
    if (run->read_ceiling > 0)
        json_object_set_new(result, "read_share", json_real(rate / run->read_ceiling));
    return true;
}

bool tokens_measure(const tokens_run *run, const tokens_test *test, json_t *result, GError **error)
{
    g_autofree int32_t *tokens = memory_new(test->tokens, sizeof *tokens, "the tokens", error);
    g_autofree float *output = tokens ? memory_new(run->vocab, sizeof *output, "the logits", error) : NULL;
    if (!output)
        return false;
    g_autofree double *seconds = g_new(double, run->repeats);
    rng r = rng_stream(run->seed, "tokens");
    for (unsigned repeat = 0; repeat < run->repeats; repeat++) {
        for (size_t i = 0; i < test->tokens; i++)
            tokens[i] = (int32_t)rng_below(&r, run->vocab);
        if (!repeat && !warm_up(run, test, tokens, output, error))
            return false;
        double start = bench_now();
        if (!run_once(run, test, tokens, output, error))
            return false;
        seconds[repeat] = bench_now() - start;
    }
    set_rates(result, test, seconds, run->repeats);

    model_request typical = pass_at(run->plan, test, test->decode ? test->tokens / 2 : 0);
    typical.tokens = tokens;
    g_autofree char *name = tokens_test_name(test);
    return (!test->decode || set_bandwidth(run, &typical, result, error)) &&
           (!run->profile || profile_pass(run->session, &typical, name, result, run->trace, error));
}
