/* What a plan decides, with no weight loaded. */
#include "model/forward.h"
#include "op/shape.h"
#include "toy.h"

/* A driver's description, with a large GPU's limits. */
static dev_info large_gpu(int api)
{
    dev_info info = toy_as_gpu(toy_device(api));
    info.limits.memory_bytes = 80ULL << 30;
    info.limits.buffer_bytes = info.limits.binding_bytes = UINT32_MAX;
    return info;
}

typedef struct {
    model_file *file;
    model_plan *plan;
    const model_summary *summary;
} planned;

static void planned_clear(planned *p)
{
    model_plan_free(p->plan);
    model_file_close(p->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(planned, planned_clear)

static planned plan_for(const char *name, const dev_info *info, model_options options)
{
    g_autoptr(GError) error = NULL;
    planned p = {model_file_open(name, &error)};
    REQUIRE(p.file, error);
    p.plan = model_plan_new(p.file, info, &options, &error);
    REQUIRE(p.plan, error);
    p.summary = model_plan_summary(p.plan);
    return p;
}

static model_use use_of(const planned *p, size_t n_tokens, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    REQUIRE(model_plan_uses(p->plan, &(model_request){NULL, n_tokens, 0, MODEL_LOGITS}, uses, &error), error);
    size_t i = 0;
    while (i < uses->len && !g_str_equal(g_array_index(uses, model_use, i).name, name))
        i++;
    ck_assert_msg(i < uses->len, "no node '%s'", name);
    return g_array_index(uses, model_use, i);
}

START_TEST(a_7b_model_takes_little_more_than_its_weights_and_cache)
{
    dev_info info = large_gpu(DEV_VULKAN);
    g_auto(planned) p = plan_for("synth:llama2-7b", &info, (model_options){0});
    ck_assert_uint_eq(p.summary->batch, 512);
    ck_assert_int_eq(p.summary->cache, REF_F16);
    ck_assert_uint_eq(p.summary->cache_bytes, 2ULL * 32 * 4096 * 4096 * 2);
    uint64_t matrices = 32 * (4 * 4096 + 3 * 11008) * 4096ULL + 2 * 32000 * 4096ULL;
    ck_assert_uint_eq(p.summary->weight_bytes, matrices / 32 * 18 + 65 * 4096 * 4);
    /* A long prompt has two kinds of batch. */
    ck_assert_uint_lt(2 * p.summary->work_bytes, 512 << 20);
}

START_TEST(the_defaults_are_f32_but_for_a_quantised_file_on_a_gpu)
{
    dev_info gpu = large_gpu(DEV_VULKAN), software = gpu;
    software.kind = DEV_SOFTWARE;
    const struct {
        const char *model;
        const dev_info *info;
        ref_type quantize;
    } cases[] = {{"synth:tiny", &gpu},
                 {"synth:tiny", &gpu, REF_Q4_0},
                 {"synth:tiny:q4_0", &software},
                 {"synth:tiny:q4_0", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(planned) p = plan_for(cases[i].model, cases[i].info, (model_options){cases[i].quantize});
        ck_assert_int_eq(p.summary->cache, REF_F32);
        ck_assert_str_eq(p.summary->activations, "f32");
    }
}

START_TEST(a_model_that_does_not_fit_says_what_it_needs)
{
    g_autoptr(GError) error = NULL;
    dev_info info = large_gpu(DEV_VULKAN);
    info.limits.memory_bytes = 8ULL << 30;
    g_auto(planned) p = plan_for("synth:mixtral", &info, (model_options){.context = 256});
    ck_assert(!model_plan_fits(p.plan, 0, &error) && error_is(error, ERROR_UNSUPPORTED));
    ASSERT_CONTAINS(error->message, "24.5 GiB of weights, 32.0 MiB of cache for 256 positions");
    ASSERT_CONTAINS(error->message, "has 8.0 GiB");
}

static bool attends_in_a_window(const model_file *model, size_t context)
{
    g_autoptr(model_plan) plan = model_plan_new(model, NULL, &(model_options){.context = context}, NULL);
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    ck_assert(model_plan_uses(plan, &(model_request){.n_tokens = 1}, uses, NULL));
    ck_assert_uint_eq(model_plan_summary(plan)->context, context);
    bool found = false;
    for (size_t i = 0; i < uses->len; i++) {
        g_autofree char *shape = op_shape_text(&g_array_index(uses, model_use, i).shape, ',');
        found |= strstr(shape, "window=12") != NULL;
    }
    return found;
}

START_TEST(a_window_is_named_only_where_the_context_passes_it)
{
    const model_file *model = toy_model((toy_config){8, 8, 1, 1, 1, 8, 8, 32, 1e-5F, 1e4F, 8, .window = 12}, false);
    ck_assert(attends_in_a_window(model, 13));
    ck_assert(!attends_in_a_window(model, 12));
}

START_TEST(independent_nodes_share_a_wave_and_layers_share_buffers)
{
    g_auto(planned) p = plan_for("synth:llama2-7b", NULL, (model_options){.context = 16});
    g_autoptr(graph) g = forward_graph(p.plan, 1, MODEL_LOGITS, false, NULL);
    /* The norm; Q, K, V; two turns; two stores; attention; O; a sum; the norm; gate, up; SiLU; down; a sum. */
    ck_assert_uint_eq(graph_node_at(g, g->nodes->len - 1)->wave + 1, 1 + 32 * 12 + 2);
    ck_assert_uint_lt(g->slots->len, 16);
}

static const kernel *offer(void *k, const op_shape *shape G_GNUC_UNUSED, const kernel *like G_GNUC_UNUSED)
{
    return k;
}

START_TEST(a_tuned_kernel_is_taken_if_its_precision_is_the_runs)
{
    dev_info info = toy_device(DEV_OPENCL);
    g_autoptr(kernel) k = kernel_load(toy_planes_kernel("rounds = x:q8\n"), NULL);
    model_options options = {REF_Q4_0, .batch = 1, .tuned = offer, .tuned_context = k};
    g_auto(planned) exact = plan_for("synth:tiny", &info, options);
    ck_assert(use_of(&exact, 1, "logits").kernel->builtin);
    ck_assert_str_eq(exact.summary->activations, "f32");

    options.activations = MODEL_ACTIVATIONS_Q8;
    g_auto(planned) narrow = plan_for("synth:tiny", &info, options);
    ck_assert_ptr_eq(use_of(&narrow, 1, "logits").kernel, k);
    ck_assert_str_eq(narrow.summary->activations, "q8");
}

START_TEST(decode_and_prefill_agree_on_each_layout)
{
    dev_info info = toy_device(DEV_OPENCL);
    g_autoptr(kernel) k = kernel_load(toy_planes_kernel(""), NULL);
    g_auto(planned) p = plan_for("synth:tiny", &info, (model_options){REF_Q4_0, .tuned = offer, .tuned_context = k});
    model_use decode = use_of(&p, 1, "down"), prefill = use_of(&p, 16, "down");
    ck_assert_str_eq(prefill.shape.op->name, "gemm");
    ck_assert_int_eq(decode.kernel->contract.layout[0], prefill.kernel->contract.layout[0]);
    /* No batch reads the output matrix. */
    ck_assert_ptr_eq(use_of(&p, 1, "logits").kernel, k);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_7b_model_takes_little_more_than_its_weights_and_cache);
    tcase_add_test(tests, the_defaults_are_f32_but_for_a_quantised_file_on_a_gpu);
    tcase_add_test(tests, a_model_that_does_not_fit_says_what_it_needs);
    tcase_add_test(tests, a_window_is_named_only_where_the_context_passes_it);
    tcase_add_test(tests, independent_nodes_share_a_wave_and_layers_share_buffers);
    tcase_add_test(tests, a_tuned_kernel_is_taken_if_its_precision_is_the_runs);
    tcase_add_test(tests, decode_and_prefill_agree_on_each_layout);
}
