/* Verifying passes each family's model, and names the node of a fault in each op that the families bring. */
#include "../load/models.h"
#include "model/verify.h"
#include "mutate/catalogue.h"
#include "toy.h"

enum { PROMPT = 9, SINGLES = 2 };

/* Stops at the first bad node. */
static bool verify(const char *name, const kernel *replacement, model_verifier *verifier, GError **error)
{
    g_autofree char *path = g_build_filename(test_source("suites/models"), name, NULL);
    g_autoptr(model_file) model = must_open(path);
    g_autoptr(GPtrArray) replacements = g_ptr_array_new();
    if (replacement)
        g_ptr_array_add(replacements, (void *)replacement);
    /* The types are those that a quantised file gets on a GPU. */
    const model_options options = {
        .cache = MODEL_CACHE_F16, .activations = MODEL_ACTIVATIONS_Q8, .context = 16, .replacements = replacements};
    dev_info device = toy_device(DEV_VULKAN);
    g_auto(toy_rig) rig = toy_open(model, &device, options);
    verifier->launcher = rig.launcher;
    model_session_watch(rig.session, model_verify, verifier);

    static const int32_t tokens[PROMPT + SINGLES] = {1, 13, 39, 31, 37, 9, 43, 43, 9, 37, 31};
    int32_t next = 0;
    for (size_t pos = 0, count = PROMPT; pos < G_N_ELEMENTS(tokens); pos += count, count = 1) {
        const model_request request = {.tokens = tokens + pos, .n_tokens = count, .pos = pos, .output = MODEL_ARGMAX};
        if (!model_session_eval(rig.session, &request, &next, error))
            return false;
    }
    return true;
}

static const char *const sound[] = {
    "mistral",       "qwen3", "qwen3-fp8",   "qwen3-moe", "gemma2",      "gemma3",
    "gpt-oss-mxfp4", "lfm2",  "deepseek-v3", "qwen3.5",   "qwen3.5-moe",
};

START_TEST(every_node_of_a_sound_model_passes)
{
    g_autoptr(GError) error = NULL;
    model_verifier verifier = {0};
    REQUIRE(verify(sound[_i], NULL, &verifier, &error), error);
    ck_assert_uint_gt(verifier.passed, 50);
    ck_assert_uint_eq(verifier.vacuous.count + verifier.nan.count, 0);
}

/* The faults are the catalogue's. */
static const struct {
    const char *fault, *model, *node;
    int layer;
} planted[] = {
    {"window-one-key-too-long", "mistral", "attention"},
    {"sink-of-the-kv-head", "gpt-oss", "attention"},
    {"soft-cap-before-the-scale", "gemma2", "attention"},
    {"score-by-the-head-size-of-values", "deepseek-v3", "attention"},
    {"yarn-table-taken-for-a-rotation", "qwen3", "q_rope"},
    {"geglu-quick-form", "gemma3", "hidden"},
    {"scale-bf16-factor", "gemma2", "embed_scale", -1},
    {"cap-without-its-factor", "gemma2", "capped_logits", -1},
    {"swiglu-shift-before-clamp", "gpt-oss", "hidden"},
    {"expert-bias-of-the-slot", "gpt-oss", "gate_bias"},
    {"route-group-by-its-best", "deepseek-v3", "route", 1},
    {"conv-taps-reversed", "lfm2", "conv"},
    {"conv-short-batch-loses-its-past", "qwen3.5", "q_conv"},
    {"delta-recalls-before-the-decay", "qwen3.5", "delta"},
    {"decay-bias-after-softplus", "qwen3.5", "delta_gates"},
    {"l2-norm-eps-as-a-floor", "qwen3.5", "q_norm"},
    {"gated-norm-sigmoid-for-silu", "qwen3.5", "gated_norm"},
    {"sigmoid-gate-of-first-row", "qwen3.5-moe", "gated_shared"},
};

static kernel *kernel_with(const char *fault)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) faults = mutate_catalogue_load(NULL, &error);
    REQUIRE(faults, error);
    for (size_t i = 0; i < faults->len; i++) {
        const mutate_fault *f = &g_array_index(faults, mutate_fault, i);
        if (g_str_equal(f->mutant->name, fault))
            return mutant_apply(f->mutant, f->kernel);
    }
    ck_abort_msg("the catalogue has no fault %s", fault);
    return NULL;
}

START_TEST(a_fault_is_found_in_its_own_node)
{
    g_autoptr(kernel) faulty = kernel_with(planted[_i].fault);
    g_autoptr(GError) error = NULL;
    model_verifier verifier = {0};
    ck_assert_msg(!verify(planted[_i].model, faulty, &verifier, &error), "%s passed", planted[_i].fault);
    REQUIRE(error_is(error, ERROR_WRONG), error);
    ck_assert_str_eq(verifier.place.name, planted[_i].node);
    ck_assert_int_eq(verifier.place.layer, planted[_i].layer);
    ASSERT_CONTAINS(error->message, faulty->contract.op->name);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, every_node_of_a_sound_model_passes, 0, G_N_ELEMENTS(sound));
    tcase_add_loop_test(tests, a_fault_is_found_in_its_own_node, 0, G_N_ELEMENTS(planted));
}
