/* Which kernels a batch gets on a GPU, and that they give the oracle's logits. */
#include <string.h>

#include "toy.h"

enum { PROMPT = 21, VOCAB = 99 };

static void need_matrices(const dev_info *info)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) found = kernel_find("matrix", op_find("gemm", NULL), NULL);
    if (!kernel_runs_on(found->pdata[0], info, &error))
        test_skip("%s", error->message);
}

#define FUSED "prefill_projections/matrix_split prefill_gemm/matrix_split prefill_swiglu/matrix_split"

static const struct {
    const char *model;
    uint32_t matrix_size, shared_bytes;
    model_activations activations;
    size_t in_a_layer, for_qkv; /* nodes with products */
    const char *products;       /* their kernels */
    const char *attention;
} CHOICES[] = {
    {"synth:llama2-7b", 16, 48 << 10, MODEL_ACTIVATIONS_Q8, 4, 1, FUSED, "matrix"},
    {"synth:llama2-7b:q4_k", 16, 32 << 10, MODEL_ACTIVATIONS_Q8, 4, 1, FUSED, "split"},
    {"synth:llama2-7b:f16", 16, 48 << 10, MODEL_ACTIVATIONS_Q8, 4, 1, FUSED, "matrix"},
    {"synth:llama2-7b", 16, 48 << 10, MODEL_ACTIVATIONS_F32, 7, 3, "gemm/tiled_planes", "split"},
    {"synth:llama2-7b", 0, 48 << 10, MODEL_ACTIVATIONS_Q8, 7, 3, "gemm/tiled_split", "split"},
};

START_TEST(a_batch_gets_the_fastest_kernels_that_fit)
{
    dev_info info = toy_as_gpu(toy_device(DEV_VULKAN));
    info.features = CHOICES[_i].matrix_size ? info.features | DEV_COOPERATIVE_MATRIX | DEV_F16
                                            : info.features & ~DEV_COOPERATIVE_MATRIX;
    info.limits.matrix_size = CHOICES[_i].matrix_size;
    info.limits.shared_bytes = CHOICES[_i].shared_bytes;
    if (CHOICES[_i].matrix_size)
        need_matrices(&info);
    if (CHOICES[_i].activations == MODEL_ACTIVATIONS_Q8)
        toy_fusing_device(); /* the kernels for decoding choose the weights' layout */
    model_file *file = model_file_open(CHOICES[_i].model, NULL);
    const model_options options = {.cache = MODEL_CACHE_F16, .activations = CHOICES[_i].activations};
    model_plan *plan = model_plan_new(file, &info, &options, NULL);
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    ck_assert(model_plan_uses(plan, &(model_request){NULL, MODEL_BATCH, 0, MODEL_NOTHING}, uses, NULL));
    size_t products = 0;
    for (const model_use *use = (model_use *)uses->data; use < (model_use *)uses->data + uses->len; use++) {
        const char *op = use->shape.op->name;
        g_autofree char *name = g_strjoin("/", op, use->kernel->name, NULL);
        if (g_str_equal(op, "gemm") || g_str_has_prefix(op, "prefill_")) {
            ck_assert_msg(strstr(CHOICES[_i].products, name), "a product runs on %s", name);
            products += use->n_nodes;
        } else if (g_str_equal(op, "attention")) {
            ck_assert_str_eq(use->kernel->name, CHOICES[_i].attention);
        } else if (!g_str_equal(op, "embed") && !g_str_equal(use->name, "last_token")) {
            ck_assert_str_ne(use->kernel->name, "portable");
        }
    }
    /* In the last layer, only Q, K and V take the whole batch. */
    ck_assert_uint_eq(products, CHOICES[_i].in_a_layer * (file->config.n_layers - 1) + CHOICES[_i].for_qkv);
    model_plan_free(plan);
    model_file_close(file);
}

/* Two batches, so that the second attends to the first's cache. */
static double distance_from_oracle(const dev_info *info, model_options options)
{
    const model_file *model = toy_model((toy_config){64, 128, 1, 4, 2, 16, VOCAB, 32, 0.01F, 100, 16}, false);
    int32_t tokens[PROMPT];
    for (int i = 0; i < PROMPT; i++)
        tokens[i] = i * 37 % VOCAB;
    options.batch = (PROMPT + 1) / 2;
    g_auto(toy_rig) oracle = toy_open(model, NULL, (model_options){options.quantize});
    g_auto(toy_rig) device = toy_open(model, info, options);
    g_autoptr(GError) error = NULL;
    const model_request request = {tokens, PROMPT, 0, MODEL_ALL_LOGITS};
    float want[PROMPT * VOCAB], got[PROMPT * VOCAB];
    REQUIRE(model_session_eval(oracle.session, &request, want, &error), error);
    REQUIRE(model_session_eval(device.session, &request, got, &error), error);
    return toy_distance(got, want, G_N_ELEMENTS(want));
}

START_TEST(tiles_give_the_logits_of_the_oracle)
{
    dev_info info = toy_as_gpu(toy_device(DEV_VULKAN));
    ck_assert_double_lt(distance_from_oracle(&info, (model_options){REF_Q4_0}), 1e-5);
}

START_TEST(matrices_move_the_logits_a_little)
{
    test_use_recent_lavapipe();
    dev_info info = toy_as_gpu(toy_device(DEV_VULKAN));
    need_matrices(&info);
    double lost = distance_from_oracle(&info, (model_options){REF_Q4_0, MODEL_CACHE_F16, MODEL_ACTIVATIONS_Q8});
    ck_assert_msg(lost > 1e-5 && lost < 0x1p-7, "the distance is %g", lost);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_batch_gets_the_fastest_kernels_that_fit, 0, G_N_ELEMENTS(CHOICES));
    tcase_add_test(tests, tiles_give_the_logits_of_the_oracle);
    tcase_add_test(tests, matrices_move_the_logits_a_little);
}
