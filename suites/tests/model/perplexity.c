#include <math.h>

#include "json_fields.h"
#include "model/perplexity.h"
#include "toy.h"

START_TEST(the_second_half_of_a_chunk_is_scored)
{
    static const int32_t tokens[] = {1, 5, 9, 2, 6, 5, 3, 0};
    enum { COUNT = G_N_ELEMENTS(tokens), VOCAB = 10 };
    const model_file *model = toy_model((toy_config){32, 32, 1, 2, 1, 16, VOCAB, 8, 1e-5F, 1e4F, 16}, false);
    g_autofree float *logits = toy_logits(model, tokens, COUNT);
    double likelihood = 1;
    for (size_t pos = 4; pos < 7; pos++) {
        double total = 0;
        for (size_t i = 0; i < VOCAB; i++)
            total += expf(logits[pos * VOCAB + i]);
        likelihood *= expf(logits[pos * VOCAB + tokens[pos + 1]]) / total;
    }
    g_auto(toy_rig) oracle = toy_open(model, NULL, (model_options){0});
    g_auto(toy_rig) coarse = toy_open(model, NULL, (model_options){REF_Q4_0});
    model_setup on_oracle = {.file = (model_file *)model, .plan = oracle.plan, .session = oracle.session};
    model_setup on_coarse = {.file = (model_file *)model, .plan = coarse.plan, .session = coarse.session};
    model_score exact = {0}, lossy = {0};
    ck_assert(model_score_chunk(&on_oracle, NULL, tokens, COUNT, &exact, NULL));
    ck_assert_uint_eq(exact.count, 3);
    ck_assert_double_eq_tol(model_score_perplexity(&exact), pow(likelihood, -1.0 / 3), 1e-3);
    ck_assert(model_score_chunk(&on_coarse, oracle.session, tokens, COUNT, &lossy, NULL));
    ck_assert_double_eq(lossy.oracle_nll, exact.nll);
    ck_assert_msg(lossy.kl > 1e-4 && lossy.kl_max < 0.5, "the divergence is %g", lossy.kl);
}

static double figure(const char *key)
{
    g_autoptr(json_t) document = document_read_json(test_scratch("out.json"), NULL);
    return json_number(json_array_get(json_object_get(document, "results"), 0), key);
}

START_TEST(a_device_scores_as_llama_perplexity_does)
{
    toy_link_stories();
    test_output run = test_shell("assay perplexity stories260K.gguf -f top-p-96.txt -c 32 --chunks 2 --json out.json "
                                 "--device %s",
                                 test_api(_i));
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.out, "30 tokens scored, in 2 chunks of 32");
    /* What llama.cpp 9222 prints for these arguments, with an f32 cache. */
    ck_assert_double_eq_tol(figure("perplexity"), 2.9297, 2e-4);
    ck_assert_double_eq_tol(figure("perplexity_error"), 0.71627, 2e-4);
    ck_assert_double_lt(fabs(figure("kl_divergence")), 1e-9);
    ck_assert_double_eq(figure("top1_agreement"), 1);
}

START_TEST(the_oracle_can_be_skipped)
{
    test_write("text", "One text, of some more than sixteen bytes.");
    test_output run = test_shell("assay perplexity synth:tiny -f - -c 16 --no-oracle --json out.json <text");
    ASSERT_EXIT(run, 0);
    ck_assert_double_eq(figure("scored_tokens"), 14);
    ck_assert_double_nan(figure("kl_divergence"));
}

START_TEST(the_name_of_a_special_token_is_ordinary_text)
{
    toy_link_stories();
    test_write("text", "<unk><unk><unk>");
    test_output run = test_shell("assay perplexity stories260K.gguf -f text -d cpu");
    ASSERT_CONTAINS(run.err, "text has 14 tokens"); /* BOS, a space, and three times <, un, k and > */
}

START_TEST(a_short_text_is_an_error)
{
    test_write("text", "Too short.");
    test_output run = test_shell("assay perplexity synth:tiny -f text -d cpu");
    ASSERT_EXIT(run, 2);
    ASSERT_CONTAINS(run.err, "a chunk takes 512");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_second_half_of_a_chunk_is_scored);
    tcase_add_loop_test(tests, a_device_scores_as_llama_perplexity_does, 0, 2);
    tcase_add_test(tests, the_oracle_can_be_skipped);
    tcase_add_test(tests, the_name_of_a_special_token_is_ordinary_text);
    tcase_add_test(tests, a_short_text_is_an_error);
}
