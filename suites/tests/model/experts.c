/* One token's way through its experts: when it is fused, and that it then gives the plain nodes' results. */
#include "model/forward.h"
#include "toy.h"

/* Nodes of the pass for one token, on a GPU that has the software device's features. */
static size_t count_nodes(const char *model, model_activations activations, const char *op)
{
    dev_info info = toy_as_gpu(toy_fusing_device());
    model_file *file = model_file_open(model, NULL);
    model_plan *plan = model_plan_new(file, &info, &(model_options){.activations = activations}, NULL);
    graph *g = forward_graph(plan, 1, MODEL_LOGITS, false, NULL);
    size_t count = 0;
    for (size_t n = 0; n < g->nodes->len; n++)
        count += g_pattern_match_simple(op, graph_node_at(g, n)->place.shape.op->name);
    graph_free(g);
    model_plan_free(plan);
    model_file_close(file);
    return count;
}

/* Between them they have biases, a clamped SwiGLU, groups of experts and a shared expert. */
static const struct {
    const char *name;
    size_t layers; /* with experts */
} models[] = {{"synth:tiny-moe:q4_0", 2}, {"synth:tiny-gpt-oss", 2}, {"synth:tiny-deepseek:q8_0", 1}};

START_TEST(the_choice_and_the_experts_are_two_nodes)
{
    ck_assert_uint_eq(count_nodes(models[_i].name, MODEL_ACTIVATIONS_Q8, "decode_moe_*"), 2 * models[_i].layers);
    ck_assert_uint_eq(count_nodes(models[_i].name, MODEL_ACTIVATIONS_Q8, "moe_route"), 0);
}

START_TEST(a_layer_is_six_nodes)
{
    ck_assert_uint_eq(count_nodes("synth:tiny-moe:q4_0", MODEL_ACTIVATIONS_Q8, "*"), 1 + 2 * 6 + 1);
}

START_TEST(f32_activations_are_not_quantised)
{
    ck_assert_uint_eq(count_nodes("synth:tiny-moe:q4_0", MODEL_ACTIVATIONS_F32, "decode_moe_*"), 0);
    ck_assert_uint_eq(count_nodes("synth:tiny-moe:f16", MODEL_ACTIVATIONS_F32, "decode_moe_*"), 4);
}

/* --verify judges a fused node by its own op. Only the oracle's plain nodes show that a rule made the right one. */
START_TEST(the_logits_are_those_of_the_plain_nodes)
{
    static const char *const floats[] = {"synth:tiny-gpt-oss:f32", "synth:tiny-deepseek:f32"};
    enum { VOCAB = 512 };
    dev_info info = toy_as_gpu(toy_fusing_device());
    ck_assert_uint_gt(count_nodes(floats[_i], MODEL_ACTIVATIONS_F32, "decode_moe_*"), 0);
    model_file *file = model_file_open(floats[_i], NULL);
    float logits[2][VOCAB];
    for (int on_device = 0; on_device < 2; on_device++) {
        g_autoptr(GError) error = NULL;
        g_auto(toy_rig) rig = toy_open(file, on_device ? &info : NULL, (model_options){0});
        model_request request = {(const int32_t[]){7}, 1, 0, MODEL_ALL_LOGITS};
        REQUIRE(model_session_eval(rig.session, &request, logits[on_device], &error), error);
    }
    ck_assert_double_lt(toy_distance(logits[1], logits[0], VOCAB), 1e-4);
    model_file_close(file);
}

START_TEST(every_fused_node_verifies)
{
    toy_fusing_device();
    ASSERT_EXIT(test_shell("assay run synth:tiny-gpt-oss -d vulkan --activations q8 -n 2 --verify --no-check"), 0);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_choice_and_the_experts_are_two_nodes, 0, G_N_ELEMENTS(models));
    tcase_add_test(tests, a_layer_is_six_nodes);
    tcase_add_test(tests, f32_activations_are_not_quantised);
    tcase_add_loop_test(tests, the_logits_are_those_of_the_plain_nodes, 0, 2);
    tcase_add_test(tests, every_fused_node_verifies);
}
