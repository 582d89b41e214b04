/* The fused decode path: when it is taken, and that it gives the plain path's logits. */
#include "model/forward.h"
#include "toy.h"

static const int32_t TOKENS[] = {1, 98, 7, 7, 64, 0};
enum { COUNT = G_N_ELEMENTS(TOKENS), VOCAB = 99, LAYERS = 2, PROMPT = 3 };
enum { LLAMA, HALF_SPLIT, BIASED, PARTIAL_ROPE, PADDED, VARIANTS };

/* How many nodes of a layer are decode ops. */
static const size_t FUSED_IN_LAYER[] = {[LLAMA] = 4, [HALF_SPLIT] = 4, [BIASED] = 4, [PARTIAL_ROPE] = 6, [PADDED] = 4};

static const model_file *variant(int which)
{
    toy_config c = {64, which == PADDED ? 100 : 256, LAYERS, 4, 2, 16, VOCAB, 32, 0.01F, 100, 16};
    c.rope_half_split = which == HALF_SPLIT;
    c.rope_dims = which == PARTIAL_ROPE ? 8 : 16;
    return toy_model(c, which == BIASED);
}

static size_t fused_nodes(model_plan *plan, size_t n_tokens)
{
    g_autoptr(graph) g = forward_graph(plan, n_tokens, MODEL_ALL_LOGITS, false, NULL);
    size_t count = 0;
    for (size_t n = 0; n < g->nodes->len; n++)
        count += g_str_has_prefix(graph_node_at(g, n)->place.shape.op->name, "decode_");
    return count;
}

/* A prompt in one batch, then a token at a time. */
static void decode(const toy_rig *rig, float *logits)
{
    g_autoptr(GError) error = NULL;
    for (size_t pos = 0, count = PROMPT; pos < COUNT; pos += count, count = 1) {
        model_request request = {TOKENS + pos, count, pos, MODEL_ALL_LOGITS};
        REQUIRE(model_session_eval(rig->session, &request, logits + pos * VOCAB, &error), error);
    }
}

START_TEST(int8_activations_move_the_logits_a_little)
{
    dev_info info = toy_fusing_device();
    const model_file *model = variant(_i);
    g_auto(toy_rig) oracle = toy_open(model, NULL, (model_options){REF_Q4_0});
    g_auto(toy_rig) fused = toy_open(model, &info, (model_options){REF_Q4_0, .activations = MODEL_ACTIVATIONS_Q8});
    ck_assert_str_eq(model_plan_summary(fused.plan)->activations, "q8");
    ck_assert_uint_eq(fused_nodes(fused.plan, 1), LAYERS * FUSED_IN_LAYER[_i] + 1);
    ck_assert_uint_eq(fused_nodes(fused.plan, PROMPT), 0);

    float want[COUNT * VOCAB], got[COUNT * VOCAB];
    decode(&oracle, want);
    decode(&fused, got);
    double lost = toy_distance(got, want, G_N_ELEMENTS(want));
    ck_assert_msg(lost > 1e-4 && lost < 0.03, "the distance is %g", lost);
}

START_TEST(on_software_only_quantised_weights_under_q8_are_fused)
{
    dev_info info = toy_fusing_device();
    const model_options plain[] = {{REF_Q4_0}, {.activations = MODEL_ACTIVATIONS_Q8}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        g_autoptr(model_plan) plan = model_plan_new(variant(LLAMA), &info, &plain[i], NULL);
        ck_assert_uint_eq(fused_nodes(plan, 1), 0);
    }
}

START_TEST(on_a_gpu_floats_are_fused_and_lose_nothing)
{
    dev_info info = toy_as_gpu(toy_fusing_device());
    const model_file *model = variant(BIASED);
    g_auto(toy_rig) oracle = toy_open(model, NULL, (model_options){0});
    g_auto(toy_rig) fused = toy_open(model, &info, (model_options){0});
    ck_assert_uint_eq(fused_nodes(fused.plan, 1), LAYERS * FUSED_IN_LAYER[BIASED] + 1);

    float want[COUNT * VOCAB], got[COUNT * VOCAB];
    decode(&oracle, want);
    decode(&fused, got);
    ck_assert_double_lt(toy_distance(got, want, G_N_ELEMENTS(want)), 1e-5);
}

static const struct {
    const char *model, *ops;
} layers[] = {
    {"synth:llama3-8b:q4_k", "decode_qkv attention decode_gemv decode_swiglu decode_gemv"},
    {"synth:tinyllama:f16", "decode_qkv attention decode_gemv decode_swiglu decode_gemv"},
    {"synth:qwen3-8b", "decode_projections rope_store attention decode_gemv decode_swiglu decode_gemv"},
    {"synth:gemma3-4b",
     "decode_projections rope_store attention decode_gemv norm_add decode_swiglu decode_gemv norm_add"},
    {"synth:qwen3-30b-a3b",
     "decode_projections rope_store attention decode_gemv decode_gemv decode_moe_swiglu decode_moe_combine"},
    {"synth:gpt-oss-20b", "decode_qkv attention decode_gemv decode_gemv decode_moe_swiglu decode_moe_combine"},
};

START_TEST(a_layer_of_each_family_decodes_in_few_nodes)
{
    dev_info info = toy_as_gpu(toy_fusing_device());
    info.limits.binding_bytes = info.limits.buffer_bytes = UINT32_MAX;
    model_file *file = model_file_open(layers[_i].model, NULL);
    model_plan *plan = model_plan_new(file, &info, &(model_options){.context = 64}, NULL);
    graph *g = forward_graph(plan, 1, MODEL_LOGITS, false, NULL);
    g_autoptr(GString) ops = g_string_new(NULL);
    for (size_t n = 0; n < g->nodes->len; n++)
        if (graph_node_at(g, n)->place.layer == 1)
            g_string_append_printf(ops, "%s%s", ops->len ? " " : "", graph_node_at(g, n)->place.shape.op->name);
    ck_assert_str_eq(ops->str, layers[_i].ops);
    graph_free(g);
    model_plan_free(plan);
    model_file_close(file);
}

START_TEST(every_fused_node_verifies)
{
    toy_fusing_device();
    test_output run = test_shell("assay run synth:tiny:q4_0 -d vulkan --activations q8 --cache f16 -n 3 --verify "
                                 "--no-check");
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, "f16 cache, q8 activations");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, int8_activations_move_the_logits_a_little, 0, VARIANTS);
    tcase_add_test(tests, on_software_only_quantised_weights_under_q8_are_fused);
    tcase_add_test(tests, on_a_gpu_floats_are_fused_and_lose_nothing);
    tcase_add_loop_test(tests, a_layer_of_each_family_decodes_in_few_nodes, 0, G_N_ELEMENTS(layers));
    tcase_add_test(tests, every_fused_node_verifies);
}
