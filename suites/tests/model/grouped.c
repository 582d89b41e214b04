/* A batch's way through its experts: which kernels it gets on a GPU, and that they give the oracle's logits. */
#include "toy.h"

enum { PROMPT = 37, VOCAB = 512 };

/* A software device with cooperative matrices, as a GPU. */
static dev_info matrix_device(void)
{
    test_require_recent_shaderc();
    test_use_recent_lavapipe();
    return toy_as_gpu(toy_device(DEV_VULKAN));
}

/* The nodes of a batch that have an op and a kernel. */
static size_t count_nodes(model_plan *plan, size_t n_tokens, const char *op, const char *name)
{
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    ck_assert(model_plan_uses(plan, &(model_request){NULL, n_tokens, 0, MODEL_ALL_LOGITS}, uses, NULL));
    size_t count = 0;
    for (size_t i = 0; i < uses->len; i++) {
        const model_use *use = &g_array_index(uses, model_use, i);
        if (g_str_equal(use->shape.op->name, op) && g_str_equal(use->kernel->name, name))
            count += use->n_nodes;
    }
    return count;
}

static const char *const REAL_MODELS[] = {"synth:moe-1b-7b", "synth:qwen3-30b-a3b", "synth:gpt-oss-20b",
                                          "synth:mixtral:f16"};

START_TEST(real_models_are_grouped_and_routed_in_f32)
{
    dev_info info = matrix_device();
    info.limits.matrix_size = 16;
    info.limits.subgroup_size = 32;
    info.limits.shared_bytes = 48 << 10;
    info.limits.binding_bytes = info.limits.buffer_bytes = UINT32_MAX;
    model_file *file = model_file_open(REAL_MODELS[_i], NULL);
    model_plan *plan = model_plan_new(file, &info, &(model_options){.activations = MODEL_ACTIVATIONS_Q8}, NULL);
    ck_assert_uint_eq(count_nodes(plan, MODEL_BATCH, "grouped_swiglu", "matrix_split"), file->config.n_layers);
    ck_assert_uint_eq(count_nodes(plan, MODEL_BATCH, "moe_gemv", "matrix_split"), file->config.n_layers);
    ck_assert_uint_eq(count_nodes(plan, MODEL_BATCH, "gemm", "few_rows"), file->config.n_layers);
    model_plan_free(plan);
    model_file_close(file);
}

/* --verify judges a fused node by its own op. Only the oracle's plain nodes show that the rule made the right one. */
START_TEST(the_logits_are_near_those_of_the_plain_nodes)
{
    dev_info info = matrix_device();
    model_file *file = model_file_open("synth:tiny-gpt-oss", NULL);
    int32_t tokens[PROMPT];
    for (int i = 0; i < PROMPT; i++)
        tokens[i] = i * 37 % VOCAB;
    const model_request request = {tokens, PROMPT, 0, MODEL_ALL_LOGITS};
    static float want[PROMPT * VOCAB], got[PROMPT * VOCAB];
    g_autoptr(GError) error = NULL;
    toy_rig oracle = toy_open(file, NULL, (model_options){0});
    toy_rig device = toy_open(file, &info, (model_options){.activations = MODEL_ACTIVATIONS_Q8});
    ck_assert_uint_eq(count_nodes(device.plan, PROMPT, "grouped_swiglu", "matrix_split"), file->config.n_layers);
    REQUIRE(model_session_eval(oracle.session, &request, want, &error), error);
    REQUIRE(model_session_eval(device.session, &request, got, &error), error);
    ck_assert_double_lt(toy_distance(got, want, G_N_ELEMENTS(want)), 0x1p-7);
    toy_close(&device);
    toy_close(&oracle);
    model_file_close(file);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, real_models_are_grouped_and_routed_in_f32, 0, G_N_ELEMENTS(REAL_MODELS));
    tcase_add_test(tests, the_logits_are_near_those_of_the_plain_nodes);
}
