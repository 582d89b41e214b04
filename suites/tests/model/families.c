/* Each family against the logits that transformers gave for the tiny models of suites/models. */
#include "../load/models.h"
#include "base/file.h"
#include "toy.h"

enum { VOCAB = 48, POSITIONS = 40, PROMPT = 23, BATCH = 7 };

/* Of the largest logit. Two f32 runs differ by about 3e-6; a wrong pairing, window or expert by 1e-2 or more. */
static const double F32_DISTANCE = 2e-5;

static const struct {
    const char *name;
    bool has_gguf;
} models[] = {
    /* These five have every op between them. */
    {"gemma2", true},      {"gpt-oss-mxfp4", true},
    {"lfm2", true},        {"deepseek-v3", true},
    {"qwen3.5-moe", true},

    {"llama-yarn", true},  {"mistral"},
    {"qwen3", true},       {"qwen3-fp8"},
    {"qwen3-moe", true},   {"qwen3-moe-mixed"},
    {"gemma3", true},      {"gpt-oss", true},
    {"deepseek-v3-lite"},  {"qwen3.5", true},
};
enum { WITH_EVERY_OP = 5 };

static char *path_of(size_t index, const char *file)
{
    return g_build_filename(test_source("suites/models"), models[index].name, file, NULL);
}

static void run_tokens(const toy_rig *rig, size_t pos, size_t count, model_output output, float *logits)
{
    int32_t tokens[POSITIONS];
    for (size_t i = 0; i < POSITIONS; i++)
        tokens[i] = (int32_t)((7 * i * i + 5 * i + 1) % VOCAB);
    g_autoptr(GError) error = NULL;
    const model_request request = {.tokens = tokens + pos, .n_tokens = count, .pos = pos, .output = output};
    size_t first = output == MODEL_ALL_LOGITS ? pos : pos + count - 1;
    REQUIRE(model_session_eval(rig->session, &request, logits + first * VOCAB, &error), error);
}

/* A prompt in several batches, then again for its last logits alone, and single tokens after it. An earlier text must
 * leave no trace in any state. */
static double distance_of(size_t index, const char *path, const dev_info *device, ref_type quantize)
{
    g_autoptr(model_file) model = must_open(path);
    const model_options options = {.quantize = quantize,
                                   .cache = MODEL_CACHE_F32,
                                   .activations = MODEL_ACTIVATIONS_F32,
                                   .context = POSITIONS,
                                   .batch = BATCH};
    g_auto(toy_rig) rig = toy_open(model, device, options);
    float got[POSITIONS * VOCAB];
    run_tokens(&rig, 0, BATCH, MODEL_ALL_LOGITS, got);
    run_tokens(&rig, 0, PROMPT, MODEL_ALL_LOGITS, got);
    run_tokens(&rig, 0, PROMPT, MODEL_LOGITS, got);
    for (size_t pos = PROMPT; pos < POSITIONS; pos++)
        run_tokens(&rig, pos, 1, MODEL_ALL_LOGITS, got);

    size_t size = 0;
    g_autofree char *npy_path = path_of(index, "logits.npy"), *npy = file_read(npy_path, &size, NULL);
    ck_assert(npy && size > sizeof got);
    return toy_distance(got, (const float *)(npy + size - sizeof got), G_N_ELEMENTS(got));
}

static void assert_logits(size_t index, const char *file, const dev_info *device)
{
    g_autofree char *path = path_of(index, file);
    double distance = distance_of(index, path, device, 0);
    ck_assert_msg(distance < F32_DISTANCE, "%s is %g from transformers", path, distance);
}

START_TEST(the_oracle_and_vulkan_give_the_logits_of_transformers)
{
    assert_logits(_i, "", NULL);
    if (models[_i].has_gguf)
        assert_logits(_i, "model.gguf", NULL);
    dev_info vulkan = toy_device(DEV_VULKAN);
    assert_logits(_i, models[_i].has_gguf ? "model.gguf" : "", &vulkan);
}

START_TEST(the_other_apis_do_too)
{
    dev_info device = toy_device(DEV_VULKAN + 1 + _i / WITH_EVERY_OP);
    assert_logits(_i % WITH_EVERY_OP, "", &device);
}

/* Few of their widths are whole blocks, so this pads rows that come from every kind of node. */
START_TEST(a_model_that_is_quantised_as_it_loads_agrees_with_the_oracle)
{
    g_autofree char *path = path_of(_i, "");
    dev_info vulkan = toy_device(DEV_VULKAN);
    double on_oracle = distance_of(_i, path, NULL, REF_Q8_0);
    ck_assert_double_gt(on_oracle, F32_DISTANCE);
    ck_assert_double_eq_tol(distance_of(_i, path, &vulkan, REF_Q8_0), on_oracle, F32_DISTANCE);
}

START_TEST(a_recurrent_state_cannot_go_back)
{
    g_autoptr(model_file) model = must_open("synth:tiny-lfm2");
    g_auto(toy_rig) rig = toy_open(model, NULL, (model_options){0});
    g_autoptr(GError) error = NULL;
    model_request request = {.tokens = (int32_t[]){1, 2, 3}, .n_tokens = 3};
    ck_assert(model_session_eval(rig.session, &request, NULL, NULL));
    request.pos = 2;
    ck_assert(!model_session_eval(rig.session, &request, NULL, &error));
    ASSERT_CONTAINS(error->message, "is at position 3, and cannot go on at 2");
}

/* The counts are those of the published models, less their vision towers, extra predictors and tables of RoPE. */
static const struct {
    const char *name;
    double parameters;
} real_sizes[] = {
    {"mistral-7b", 7241732096},     {"qwen3-8b", 8190735360},   {"qwen3-30b-a3b", 30532122624},
    {"gemma2-9b", 9241705984},      {"gemma3-4b", 3880263168},  {"gpt-oss-20b", 20914757184},
    {"gpt-oss-120b", 116829156672}, {"lfm2-1.2b", 1170340608},  {"moonlight-16b", 15960110208},
    {"deepseek-v3", 671026419200},  {"qwen3.5-9b", 8953803264}, {"qwen3.5-35b-a3b", 34660610688},
};

START_TEST(a_synthetic_model_has_the_size_of_the_real_one)
{
    g_autofree char *name = g_strdup_printf("synth:%s:f32", real_sizes[_i].name);
    g_autoptr(model_file) model = must_open(name);
    g_autoptr(GError) error = NULL;
    g_autoptr(model_plan) plan = model_plan_new(model, NULL, &(model_options){.context = 1}, &error);
    REQUIRE(plan, error);
    /* Each tensor is rounded up to 16 bytes, and DeepSeek has a row of its heads' numbers. */
    ck_assert_double_eq_tol((double)model_plan_summary(plan)->weight_bytes / sizeof(float), real_sizes[_i].parameters,
                            200);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_oracle_and_vulkan_give_the_logits_of_transformers, 0, G_N_ELEMENTS(models));
    tcase_add_loop_test(tests, the_other_apis_do_too, 0, (DEV_API_COUNT - 1) * WITH_EVERY_OP);
    tcase_add_loop_test(tests, a_model_that_is_quantised_as_it_loads_agrees_with_the_oracle, 0, WITH_EVERY_OP);
    tcase_add_test(tests, a_recurrent_state_cannot_go_back);
    tcase_add_loop_test(tests, a_synthetic_model_has_the_size_of_the_real_one, 0, G_N_ELEMENTS(real_sizes));
}
