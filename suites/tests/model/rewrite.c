/* Fusion must keep the meaning of any list of nodes, also of those that no family makes today. */
#include "model/block/steps.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/forward.h"
#include "model/products.h"
#include "toy.h"

enum { DIM = 64, VOCAB = 99 };

static graph_view times_q(graph *g, graph_view x)
{
    return products_multiply(g, "q", &g->plan->file->layers->q, x);
}

static graph_view times_o(graph *g, graph_view x)
{
    return products_multiply(g, "o", &g->plan->file->layers->o, x);
}

static graph_view normed(graph *g, graph_view x)
{
    return step_norm(g, "norm", &g->plan->file->layers->ffn_norm, x);
}

static graph_view plus(graph *g, graph_view a, graph_view b)
{
    return step_add(g, "sum", a, b);
}

static void residual_of_another_input(graph *g)
{
    graph_view x = products_embed(g), h = times_q(g, x);
    trunk_finish(g, plus(g, x, times_o(g, h)), 0);
}

static void residual_of_its_own_input(graph *g)
{
    graph_view x = products_embed(g);
    trunk_finish(g, plus(g, x, times_o(g, normed(g, x))), 0);
}

static void residual_that_is_read_later(graph *g)
{
    graph_view x = products_embed(g), h = times_q(g, x);
    graph_view y = plus(g, x, times_o(g, h));
    trunk_finish(g, step_combine(g, "both", "multiply", x, y), 0);
}

static void norm_of_an_overwritten_input(graph *g)
{
    graph_view x = products_embed(g), n = normed(g, x), h = times_q(g, n);
    graph_view y = plus(g, x, times_o(g, h));
    trunk_finish(g, step_combine(g, "both", "multiply", y, times_o(g, n)), 0);
}

static void product_with_two_readers(graph *g)
{
    graph_view x = products_embed(g), p = times_o(g, times_q(g, x));
    trunk_finish(g, step_combine(g, "both", "multiply", plus(g, x, p), p), 0);
}

static const struct {
    void (*forward)(graph *g);
    const char *nodes; /* a fused one has a star */
} passes[] = {
    {residual_of_another_input, "embed q* o* logits*"},
    {residual_of_its_own_input, "embed norm o* logits*"},
    {residual_that_is_read_later, "embed q* o* sum both logits*"},
    {norm_of_an_overwritten_input, "embed norm q* o* o* both logits*"},
    {product_with_two_readers, "embed q* o* sum both logits*"},
};

static char *nodes_of(model_plan *plan)
{
    g_autoptr(graph) g = forward_graph(plan, 1, MODEL_LOGITS, false, NULL);
    GString *text = g_string_new(NULL);
    for (size_t n = 0; n < g->nodes->len; n++) {
        const model_place *place = &graph_node_at(g, n)->place;
        g_string_append_printf(text, "%s%s%s", n ? " " : "", place->name, place->shape.op->fused ? "*" : "");
    }
    return g_string_free(text, false);
}

static void run_token(const toy_rig *rig, float *logits)
{
    g_autoptr(GError) error = NULL;
    const model_request request = {.tokens = (int32_t[]){7}, .n_tokens = 1, .output = MODEL_LOGITS};
    REQUIRE(model_session_eval(rig->session, &request, logits, &error), error);
}

START_TEST(a_fused_pass_gives_the_logits_of_the_plain_one)
{
    dev_info info = toy_fusing_device();
    model_file *model = toy_model((toy_config){DIM, DIM, 1, 4, 4, 16, VOCAB, 8, 0.01F, 100, 16}, false);
    const model_architecture architecture = {.name = "test", .forward = passes[_i].forward};
    model->architecture = &architecture;
    g_auto(toy_rig) oracle = toy_open(model, NULL, (model_options){REF_Q4_0});
    g_auto(toy_rig) fused = toy_open(model, &info, (model_options){REF_Q4_0, .activations = MODEL_ACTIVATIONS_Q8});
    g_autofree char *nodes = nodes_of(fused.plan);
    ck_assert_str_eq(nodes, passes[_i].nodes);

    float want[VOCAB], got[VOCAB];
    run_token(&oracle, want);
    run_token(&fused, got);
    ck_assert_double_lt(toy_distance(got, want, VOCAB), 0.03);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_fused_pass_gives_the_logits_of_the_plain_one, 0, G_N_ELEMENTS(passes));
}
