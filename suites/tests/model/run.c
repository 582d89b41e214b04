/* assay run, as a user meets it. */
#include <string.h>

#include "json_fields.h"
#include "op/npy.h"
#include "toy.h"

static const char *device_name(int index)
{
    return index == TEST_APIS ? "cpu" : test_api(index);
}

static void assert_prints(const char *arguments, const char *device, const char *expected)
{
    test_output run = test_shell("assay run %s --device %s", arguments, device);
    ASSERT_EXIT(run, 0);
    ck_assert_str_eq(run.out, test_read(test_scratch(expected)));
    ASSERT_CONTAINS(run.err, "f32 weights, f32 cache, f32 activations");
    ASSERT_CONTAINS(run.err, "tokens/s");
}

START_TEST(greedy_text_is_llama2_cs)
{
    toy_link_stories();
    assert_prints("stories260K.gguf -t 0 -n 200", device_name(_i), "greedy-200.txt");
    assert_prints(STORIES " -t 0 -n 96 -i 'One day, Lily met a Shoggoth'", device_name(_i), "greedy-prompt-96.txt");
}

START_TEST(sampled_text_is_llama2_cs)
{
    toy_link_stories();
    assert_prints(STORIES " -t 1.0 -p 0.9 -s 133742 -n 96", "cpu", "top-p-96.txt");
    assert_prints("stories260K.v1.bin -z tok512.bin -t -1 -n 200", "cpu", "greedy-200.txt");
}

START_TEST(q4_0_tells_the_oracles_story)
{
    toy_link_stories();
    const char *run = "assay run " STORIES " -t 0 -n 64 --quantize q4_0 --json out.json --device";
    test_output oracle = test_shell("%s cpu", run), device = test_shell("%s %s", run, test_api(_i));
    ASSERT_EXIT(device, 0);
    ASSERT_CONTAINS(oracle.out, "Once upon a time, there was a little ");
    ck_assert_str_eq(device.out, oracle.out);
    ASSERT_CONTAINS(device.err, "q4_0 weights, f32 cache, f32 activations");
    ASSERT_CONTAINS(test_read(test_scratch("out.json")), "\"name\": \"down\", \"shape\": \"m=64,k=192\"");
}

START_TEST(every_node_verifies)
{
    static const char *const models[] = {"synth:tiny-moe", "synth:tiny --quantize q4_0 --cache f16"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        test_output run = test_shell("assay run %s -n 6 -t 0 -i abc --verify --device %s", models[i], test_api(_i));
        ASSERT_EXIT(run, 0);
        ASSERT_CONTAINS(run.err, "nodes passed");
        ck_assert_ptr_null(strstr(run.err, "not judged"));
    }
}

START_TEST(a_prompt_counts_toward_the_steps)
{
    test_output cut = test_shell("assay run synth:tiny -d cpu -n 3 -i abcdefg");
    ASSERT_EXIT(cut, 0);
    ck_assert_str_eq(cut.out, "abc\n");
    ASSERT_CONTAINS(cut.err, "only 3 steps run");
}

START_TEST(the_run_says_why_its_text_ended)
{
    static const struct {
        const char *arguments, *note, *field;
    } cases[] = {
        {"synth:tiny -n 3", "the limit of -n, after 3 positions", "steps"},
        {"synth:tiny -n 3 -i abcdefg", "the limit of -n, after 3 positions", "steps"},
        {"synth:tiny -n 600 -i \"$(printf %0510d 0)\"", "the context full, after 512 positions", "context"},
        {"stories260K.gguf -n 0", "end-of-text token", "end_of_text"},
    };
    if (strstr(cases[_i].arguments, "stories"))
        toy_link_stories();
    test_output run = test_shell("assay run -d cpu -t 0 --json out.json %s", cases[_i].arguments);
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, cases[_i].note);
    g_autoptr(json_t) document = document_read_json(test_scratch("out.json"), NULL);
    ck_assert_str_eq(json_text(json_array_get(json_object_get(document, "results"), 0), "ended"), cases[_i].field);
}

START_TEST(a_printed_seed_gives_the_text_again)
{
    test_output first = test_shell("assay run synth:tiny -d cpu -n 12");
    ASSERT_CONTAINS(first.err, "seed ");
    long seed = strtol(strstr(first.err, "seed ") + strlen("seed "), NULL, 10);
    ck_assert_str_eq(test_shell("assay run synth:tiny -d cpu -n 12 -s %ld", seed).out, first.out);
}

START_TEST(json_and_a_dump_hold_the_run)
{
    g_autoptr(GError) error = NULL;
    test_output run = test_shell("assay run synth:tiny -d vulkan -t 0 -n 5 -i ab --dump d --json - >out.json");
    ASSERT_EXIT(run, 0);
    g_autoptr(json_t) document = document_read_json(test_scratch("out.json"), &error);
    REQUIRE(document, error);
    const json_t *result = json_array_get(json_object_get(document, "results"), 0);
    ck_assert_str_eq(json_text(result, "status"), "pass");
    ck_assert(g_str_has_prefix(json_text(result, "text"), "ab"));
    ck_assert_double_gt(json_number(result, "decode_tokens_per_s"), 0);

    enum { VOCAB = 512 };
    float logits[5][VOCAB], last[VOCAB], keys[32];
    REQUIRE(npy_read(test_scratch("d/logits.npy"), &(op_extent){REF_F32, 5, VOCAB, sizeof last}, logits, &error),
            error);
    ASSERT_EXIT(test_shell("cp d/00004/*-logits-y.npy last.npy && cp d/00004/*-layer1-k_store-cache.npy k.npy"), 0);
    REQUIRE(npy_read(test_scratch("last.npy"), &(op_extent){REF_F32, 1, VOCAB, sizeof last}, last, &error), error);
    REQUIRE(npy_read(test_scratch("k.npy"), &(op_extent){REF_F32, 1, 32, sizeof keys}, keys, &error), error);
    ck_assert_mem_eq(last, logits[4], sizeof last);
    json_int_t picked = json_integer_value(json_array_get(json_object_get(result, "tokens"), 3));
    for (size_t i = 0; i < VOCAB; i++)
        ck_assert_float_le(logits[2][i], logits[2][picked]);
}

START_TEST(bad_input_gets_one_line)
{
    static const struct {
        const char *command;
        int status;
        const char *cause;
    } cases[] = {
        {"head -c 500000 stories260K.bin >cut.bin; assay run cut.bin -z tok512.bin", 2, "cut.bin"},
        {"assay run stories260K.bin -z ../vocab/llama2-tokenizer.bin", 2, "32000 tokens"},
        {"assay run stories260K.bin", 2, "tokenizer.bin"},
        {"assay run synth:tiny --temprature 0", 2, "--temperature"},
        {"assay run synth:tiny -n many", 2, "many"},
        {"assay run synth:tiny --quantize q3", 2, "q4_0"},
        {"assay run synth:tiny --verify -d cpu", 2, "needs a device"},
        {"assay run synth:tiny -n 8 --verify-from 8", 2, "last position, 7"},
        {"assay run synth:tiny --verify-from -1", 2, "--verify-from"},
        {"assay run synth:tiny --repro here", 2, "--verify"},
        {"assay run synth:tiny -d vulkan,opencl", 2, "one device"},
        {"assay run synth:tiny -d cpu --dump tok512.bin/d", 2, "tok512.bin"},
        {"VK_ICD_FILENAMES=none VK_DRIVER_FILES=none assay run synth:tiny -d vulkan", 3, "no vulkan device"},
    };
    toy_link_stories();
    g_autoptr(GString) command = g_string_new(cases[_i].command);
    g_string_replace(command, "../vocab", test_shared("data/vocab"), 1);
    test_output run = test_shell("%s", command->str);
    ASSERT_EXIT(run, cases[_i].status);
    ASSERT_CONTAINS(run.err, cases[_i].cause);
    ck_assert_str_eq(strchr(run.err, '\n'), "\n");
    ck_assert_str_eq(run.out, "");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, greedy_text_is_llama2_cs, 0, TEST_APIS + 1);
    tcase_add_test(tests, sampled_text_is_llama2_cs);
    tcase_add_loop_test(tests, q4_0_tells_the_oracles_story, 0, TEST_APIS);
    tcase_add_loop_test(tests, every_node_verifies, 0, TEST_APIS);
    tcase_add_test(tests, a_prompt_counts_toward_the_steps);
    tcase_add_loop_test(tests, the_run_says_why_its_text_ended, 0, 4);
    tcase_add_test(tests, a_printed_seed_gives_the_text_again);
    tcase_add_test(tests, json_and_a_dump_hold_the_run);
    tcase_add_loop_test(tests, bad_input_gets_one_line, 0, 13);
}
