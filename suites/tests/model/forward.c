/* The graph gives the logits of the formulas, however it is cut into batches and pieces, wherever it runs. */
#include <math.h>
#include <string.h>

#include "model/verify.h"
#include "op/shape.h"
#include "toy.h"

static const int32_t TOKENS[] = {1, 198, 7, 7, 64, 0, 130, 63, 5, 99, 128};
enum { COUNT = G_N_ELEMENTS(TOKENS), VOCAB = 199, PROMPT = 7 };
static const double F32_DISTANCE = 1e-5;

enum { LLAMA, QWEN, MIXTRAL, VARIANTS };

/* No width is a whole number of blocks, and no row starts where a device could bind it. */
static model_file *variant(int which)
{
    toy_config c = {50, 75, 2, 6, 2, 12, VOCAB, 32, 1e-5F, 1e4F, 12};
    if (which == QWEN) {
        c.norm_eps = 0.01F;
        c.rope_base = 100;
        c.rope_dims = 8;
        c.rope_half_split = true;
    }
    c.window = which == MIXTRAL ? 5 : 0;
    c.n_experts = which == MIXTRAL ? 5 : 0;
    c.n_experts_used = which == MIXTRAL ? 2 : 0;
    return toy_model(c, which == QWEN);
}

static void eval(const toy_rig *rig, size_t pos, size_t count, model_output output, void *result)
{
    g_autoptr(GError) error = NULL;
    REQUIRE(model_session_eval(rig->session, &(model_request){TOKENS + pos, count, pos, output}, result, &error),
            error);
}

/* A prompt for its last logits, then a token at a time; then all again in batches, over what the cache holds. */
static double distance(const toy_rig *rig, const float *want)
{
    float got[COUNT * VOCAB];
    eval(rig, 0, PROMPT, MODEL_LOGITS, got);
    for (size_t pos = PROMPT; pos < COUNT; pos++)
        eval(rig, pos, 1, MODEL_LOGITS, got + (pos - PROMPT + 1) * VOCAB);
    double stepwise = toy_distance(got, want + (PROMPT - 1) * VOCAB, (COUNT - PROMPT + 1) * VOCAB);
    eval(rig, 0, COUNT, MODEL_ALL_LOGITS, got);
    int32_t best = -1;
    eval(rig, 2, 1, MODEL_ARGMAX, &best);
    for (size_t i = 0; i < VOCAB; i++)
        ck_assert_float_le(got[2 * VOCAB + i], got[2 * VOCAB + best]);
    return fmax(stepwise, toy_distance(got, want, COUNT * VOCAB));
}

static void assert_formulas(const model_file *model, const dev_info *info, model_options options)
{
    g_auto(toy_rig) rig = toy_open(model, info, options);
    g_autofree float *want = toy_logits(model, TOKENS, COUNT);
    ck_assert_double_lt(distance(&rig, want), F32_DISTANCE);
}

START_TEST(the_oracle_follows_the_formulas)
{
    assert_formulas(variant(_i), NULL, (model_options){.batch = 4});
}

START_TEST(a_device_follows_the_formulas)
{
    dev_info info = toy_device(_i);
    assert_formulas(variant(QWEN), &info, (model_options){.batch = 4});
    assert_formulas(variant(MIXTRAL), &info, (model_options){0});
}

static size_t nodes_named(model_plan *plan, const char *op)
{
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(model_use));
    ck_assert(model_plan_uses(plan, &(model_request){.n_tokens = 1, .output = MODEL_LOGITS}, uses, NULL));
    size_t count = 0;
    for (const model_use *use = (model_use *)uses->data; use < (model_use *)uses->data + uses->len; use++)
        count += g_str_equal(use->shape.op->name, op) ? use->n_nodes : 0;
    return count;
}

/* 40,000 bytes hold two experts' matrices, and 14,000 only most of one: the rows left over take two more pieces. */
START_TEST(weights_past_the_limits_are_cut)
{
    dev_info info = toy_device(_i / 2);
    *(_i % 2 ? &info.limits.binding_bytes : &info.limits.buffer_bytes) = _i % 2 ? 40000 : 14000;
    const model_file *model = variant(MIXTRAL);
    g_autoptr(model_plan) plan = model_plan_new(model, &info, &(model_options){0}, NULL);
    ck_assert_uint_eq(nodes_named(plan, "embed"), _i % 2 ? 2 : 4);
    ck_assert_uint_eq(nodes_named(plan, "moe_gemv"), _i % 2 ? 2 * 3 * 3 : 2 * 3 * (5 + 2));
    assert_formulas(model, &info, (model_options){0});
}

/* The oracle stays as near the f32 logits as the type allows, and a device has the oracle's. */
START_TEST(quantised_rows_are_padded)
{
    static const struct {
        ref_type type;
        int variant;
        double nearest, furthest;
    } cases[] = {{REF_Q4_0, LLAMA, 0.02, 0.4},
                 {REF_Q8_0, QWEN, 1e-4, 0.03},
                 {REF_I8, LLAMA, 1e-4, 0.03},
                 {REF_I8, MIXTRAL, 1e-4, 0.03}};
    const model_file *model = variant(cases[_i].variant);
    model_options options = {.quantize = cases[_i].type};
    g_auto(toy_rig) oracle = toy_open(model, NULL, options);
    g_autofree float *want = toy_logits(model, TOKENS, COUNT);
    double lost = distance(&oracle, want);
    ck_assert_msg(lost > cases[_i].nearest && lost < cases[_i].furthest, "the distance is %g", lost);

    eval(&oracle, 0, COUNT, MODEL_ALL_LOGITS, want);
    dev_info info = toy_device(_i % 2);
    g_auto(toy_rig) rig = toy_open(model, &info, options);
    ck_assert_double_lt(distance(&rig, want), F32_DISTANCE);
}

START_TEST(an_f16_cache_rounds_a_little)
{
    dev_info info = toy_device(DEV_VULKAN);
    const model_file *model = variant(LLAMA);
    g_auto(toy_rig) rig = toy_open(model, &info, (model_options){.cache = MODEL_CACHE_F16});
    g_autofree float *want = toy_logits(model, TOKENS, COUNT);
    double lost = distance(&rig, want);
    ck_assert_msg(lost > F32_DISTANCE && lost < 0.005, "the distance is %g", lost);
}

START_TEST(a_nan_in_the_weights_is_counted_and_blames_no_kernel)
{
    dev_info info = toy_device(DEV_OPENCL);
    model_file *model = variant(LLAMA);
    ((float *)model->layers[1].ffn.up.data)[3] = NAN;
    g_auto(toy_rig) rig = toy_open(model, &info, (model_options){0});
    model_verifier verifier = {rig.launcher};
    model_session_watch(rig.session, model_verify, &verifier);
    eval(&rig, 0, 1, MODEL_LOGITS, NULL);
    ASSERT_CONTAINS(verifier.nan.first, "token 0, layer 1, node 'up'");
    ck_assert_uint_eq(verifier.nan.count, 6); /* up, hidden, down, the residual, the last norm and the logits */
    ck_assert_uint_gt(verifier.passed, 20);
}

START_TEST(a_profile_times_every_node_at_a_depth)
{
    g_autoptr(GError) error = NULL;
    dev_info info = toy_device(_i);
    g_auto(toy_rig) rig = toy_open(variant(LLAMA), &info, (model_options){0});
    float empty[VOCAB], filled[VOCAB];
    eval(&rig, 9, 1, MODEL_LOGITS, empty);
    REQUIRE(model_session_fill(rig.session, 9, &error), error);
    eval(&rig, 9, 1, MODEL_LOGITS, filled);
    ck_assert_double_gt(toy_distance(filled, empty, VOCAB), 0.01);

    g_autoptr(GArray) timings =
        model_session_profile(rig.session, &(model_request){TOKENS, 1, 20, MODEL_ARGMAX}, &error);
    REQUIRE(timings, error);
    const model_timing *t = (model_timing *)timings->data, *last = t + timings->len - 1;
    ck_assert_str_eq(t->place.name, "embed");
    ck_assert_str_eq(last->place.name, "argmax");
    ck_assert_double_gt(last->start, t->start);
    while (t < last && !g_str_equal(t->place.name, "attention"))
        t++;
    ck_assert_int_eq(t->place.layer, 0);
    ck_assert_uint_eq(op_shape_extent(&t->place.shape, 1).rows, 21);
    const model_summary *s = model_plan_summary(rig.plan);
    ck_assert_uint_gt(model_session_bytes(rig.session), s->weight_bytes + s->cache_bytes);
}

START_TEST(bad_requests_are_refused)
{
    g_auto(toy_rig) rig = toy_open(variant(LLAMA), NULL, (model_options){.context = 8});
    const struct {
        model_request request;
        const char *cause;
    } cases[] = {{{TOKENS, 2, 7}, "past the context of 8"},
                 {{TOKENS, 0}, "no token"},
                 {{&(int32_t){VOCAB}, 1}, "outside the vocabulary"},
                 {{&(int32_t){-1}, 1}, "outside the vocabulary"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        ck_assert(!model_session_eval(rig.session, &cases[i].request, NULL, &error));
        ASSERT_CONTAINS(error->message, cases[i].cause);
    }
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_oracle_follows_the_formulas, 0, VARIANTS);
    tcase_add_loop_test(tests, a_device_follows_the_formulas, 0, TEST_APIS);
    tcase_add_loop_test(tests, weights_past_the_limits_are_cut, 0, 4);
    tcase_add_loop_test(tests, quantised_rows_are_padded, 0, 4);
    tcase_add_test(tests, an_f16_cache_rounds_a_little);
    tcase_add_test(tests, a_nan_in_the_weights_is_counted_and_blames_no_kernel);
    tcase_add_loop_test(tests, a_profile_times_every_node_at_a_depth, 0, 2);
    tcase_add_test(tests, bad_requests_are_refused);
}
