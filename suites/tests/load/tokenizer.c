#include "base/rng.h"
#include "model/text/merge.h"
#include "model/text/vocabulary.h"
#include "writers.h"

#define REPLACED "\xEF\xBF\xBD"

static const char *const vocabularies[] = {"data/vocab/ggml-vocab-llama-spm.gguf", "data/vocab/ggml-vocab-gpt-2.gguf",
                                           "data/vocab/ggml-vocab-starcoder.gguf", "data/vocab/llama2-tokenizer.bin"};

static char **split_file(const char *stem, const char *suffix, const char *separator)
{
    g_autofree char *name = g_strconcat(stem, suffix, NULL);
    return g_strsplit(test_read(test_shared(name)), separator, -1);
}

/* Llama 2's tokenizer.bin must agree with its GGUF. */
START_TEST(published_texts_give_their_ids_and_come_back)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(test_shared(vocabularies[_i]));
    g_auto(GStrv) texts = split_file(vocabularies[_i % 3], ".inp", "\n__ggml_vocab_test__\n");
    g_auto(GStrv) ids = split_file(vocabularies[_i % 3], ".out", "\n");
    ck_assert_uint_eq(g_strv_length(texts), 46 + 1);
    for (size_t i = 0; i < 46; i++) {
        ck_assert_str_eq(encoded(t, texts[i], false), g_strstrip(ids[i]));
        ck_assert_str_eq(decoded(t, ids[i]), texts[i]);
    }
}

START_TEST(llama2_c_is_followed)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(test_shared(vocabularies[3]));
    ck_assert_str_eq(encoded(t, "I believe the meaning of life is", true), "1 306 4658 278 6593 310 2834 338");
    ck_assert_str_eq(encoded(t, "", true), "1");
    ck_assert_str_eq(decoded(t, "306 13 30 3 306"), "I\n I"); /* a newline prints; escape and NUL do not */
}

START_TEST(a_checkpoint_and_its_gguf_print_alike)
{
    g_autoptr(tokenizer) bin = must_open_tokenizer(test_shared("data/stories260K/tok512.bin"));
    g_autoptr(tokenizer) gguf = must_open_tokenizer(test_shared("data/stories260K/stories260K.gguf"));
    for (int id = 3; id < 512; id++) {
        g_autofree char *ids = g_strdup_printf("%d %d", id, id), *want = g_strdup(decoded(bin, ids));
        ck_assert_str_eq(decoded(gguf, ids), want);
    }
}

START_TEST(bytes_print_as_whole_characters)
{
    g_autoptr(tokenizer) t = must_open_tokenizer("synth:tiny");
    ck_assert_str_eq(encoded(t, "é", true), "1 198 172");
    ck_assert_str_eq(decoded(t, "1 243 162 155 131"), "😀");
    ck_assert_str_eq(decoded(t, "243 162 100 131 198"), REPLACED "a" REPLACED REPLACED);
    ck_assert_str_eq(decoded(t, "400"), "[400]");
    rng r = {1};
    g_autoptr(GString) ids = g_string_new(NULL);
    for (int i = 0; i < 20000; i++)
        g_string_append_printf(ids, " %d", (int)rng_below(&r, 260));
    ck_assert(g_utf8_validate(decoded(t, ids->str), -1, NULL));
}

START_TEST(stray_bytes_are_not_lost)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(test_shared(vocabularies[_i]));
    ck_assert_str_eq(decoded(t, encoded(t, "one\x80 two \xE2\x96", false)), "one" REPLACED " two " REPLACED);
    g_autoptr(GArray) ids = tokenizer_encode(t,
                                             "1\0"
                                             "1",
                                             3, false);
    ck_assert_uint_eq(ids->len, t->prefix == PREFIX_NONE ? 3 : 4);
}

#define PRE(name) "{'tokenizer.ggml.pre': '" name "'}"

static const struct {
    const char *source, *more_keys, *text, *ids;
} samples[] = {
    {PIECES_KEYS, "{}", "ab a\nz", "1 4 7 8 3 0"},
    {PIECES_KEYS, "{}", "<s>a</s>a", "1 8 2 8"},
    {PIECES_KEYS, "{'tokenizer.ggml.add_space_prefix': false}", "a▁a", "1 5 8"},
    {BPE_KEYS, "{}", "<|im_start|>a a<|im_end|><|im", "0 3 7 1"},
    {BPE_KEYS, PRE("gpt-2"), "aa11111", "3 3 6 4"},
    {BPE_KEYS, PRE("smollm"), "aa11111", "3 3 4 4 4 4 4"},
    {BPE_KEYS, PRE("qwen2"), "aa11111", "3 3 4 4 4 4 4"},
    {BPE_KEYS, PRE("llama-bpe"), "aa11111", "0 8 5 4 5"},
    {BPE_KEYS, PRE("tekken"), "aa11", "0 8 4 4"},
    {PIECES_JSON, NULL, "ab a\nz", "1 4 7 8 3 0"},
    {PIECES_JSON, NULL, " a</s>a", "1 8 2 5"},
    {BPE_JSON, NULL, "11 aa\xCC\x81", "2 2 4 7"},
    {BPE_JSON, NULL, "a <x> a <x>y a", "1 0 9 1 10 4"},
};

START_TEST(each_setting_shows_in_the_ids)
{
    const char *source = samples[_i].source, *more = samples[_i].more_keys;
    g_autoptr(tokenizer) t =
        must_open_tokenizer(more ? write_gguf_vocabulary(source, more) : write_json("tokenizer.json", source));
    ck_assert_str_eq(encoded(t, samples[_i].text, true), samples[_i].ids);
}

START_TEST(a_token_may_hold_a_nul)
{
    const char *json =
        "{'model': {'vocab': {'a': 0, '\\u0000': 1, '\\u0000a': 2, '\\\\u0000': 3}, 'merges': [['\\u0000', 'a']]}}";
    g_autoptr(tokenizer) t = must_open_tokenizer(write_json("tokenizer.json", json));
    g_autoptr(GArray) ids = tokenizer_encode(t, "\0\0a", 3, false);
    ck_assert_uint_eq(ids->len, 2);
    ck_assert_mem_eq(ids->data, ((int32_t[]){1, 2}), 8);
    ck_assert_str_eq(decoded(t, "3"), "\\u0000");
}

static const char *const unknown_json[][2] = {
    {"{'model': {'type': 'Unigram'}}", "'Unigram'"},
    {"{'normalizer': {'type': 'Sequence', 'normalizers': [{'type': 'Lowercase'}]}}", "'Lowercase'"},
    {"{'pre_tokenizer': {'type': 'Split', 'pattern': {'Regex': '(a+)+b'}, 'behavior': 'Isolated'}}", "(a+)+b"},
    {"{'model': {'vocab': {'a': 4000000000}, 'merges': []}}", "no id from 0"},
    {"{'model': {'vocab': {'a': 0}, 'merges': [7]}}", "merge 0"},
};

START_TEST(what_is_unknown_is_refused_by_name)
{
    assert_tokenizer_refused(write_gguf_vocabulary(BPE_KEYS, PRE("chameleon")), "pre-tokenizer 'chameleon'");
    assert_tokenizer_refused(write_gguf_vocabulary(BPE_KEYS, "{'tokenizer.ggml.model': 't5'}"), "tokenizer 't5'");
    assert_tokenizer_refused(write_gguf_vocabulary(BPE_KEYS, "{'tokenizer.ggml.bos_token_id': 9}"),
                             "outside the vocabulary");
    assert_refused(write_gguf_vocabulary(BPE_KEYS, "{}"), "no weights");
    for (size_t i = 0; i < G_N_ELEMENTS(unknown_json); i++)
        assert_tokenizer_refused(write_json("tokenizer.json", unknown_json[i][0]), unknown_json[i][1]);
}

static double work_for_one_word(const tokenizer *t, uint32_t length)
{
    g_auto(merger) m = merger_for(t);
    g_autofree int32_t *ids = g_new(int32_t, length);
    rng r = {1};
    for (uint32_t i = 0; i < length; i++)
        ids[i] = vocab_find(t, &"etaoinsh"[rng_below(&r, 8)], 1);
    ck_assert_uint_lt(merger_run(&m, ids, length), length * 3 / 4);
    return (double)m.work;
}

START_TEST(ten_times_the_word_is_about_ten_times_the_work)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(test_shared(vocabularies[_i]));
    ck_assert_double_lt(work_for_one_word(t, 200000) / work_for_one_word(t, 20000), 13);
}

START_TEST(the_command_prints_one_line_or_json)
{
    write_json("tokenizer.json", PIECES_JSON);
    ck_assert_str_eq(test_shell("assay tokenize tokenizer.json -i ab").out, "1 4 7\n");
    ck_assert_str_eq(test_shell("echo ab | assay tokenize . --no-bos -f -").out, "4 7 3\n");
    ck_assert_str_eq(test_shell("assay tokenize . --no-bos -i ''").out, "\n");
    test_output json = test_shell("assay tokenize . -i ab --json -");
    ck_assert(g_str_has_prefix(json.out, "{\"format\": 1,") && g_str_has_suffix(json.out, "\"ids\": [1, 4, 7]}\n"));
    ASSERT_EXIT(test_shell("assay tokenize ."), 2);
    ASSERT_EXIT(test_shell("assay tokenize . -f absent"), 2);
    ASSERT_EXIT(test_shell("truncate -s 99 tokenizer.json; assay tokenize . -i a"), 2);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, published_texts_give_their_ids_and_come_back, 0, 4);
    tcase_add_test(tests, llama2_c_is_followed);
    tcase_add_test(tests, a_checkpoint_and_its_gguf_print_alike);
    tcase_add_test(tests, bytes_print_as_whole_characters);
    tcase_add_loop_test(tests, stray_bytes_are_not_lost, 0, 4);
    tcase_add_loop_test(tests, each_setting_shows_in_the_ids, 0, G_N_ELEMENTS(samples));
    tcase_add_test(tests, a_token_may_hold_a_nul);
    tcase_add_test(tests, what_is_unknown_is_refused_by_name);
    tcase_add_loop_test(tests, ten_times_the_word_is_about_ten_times_the_work, 0, 2);
    tcase_add_test(tests, the_command_prints_one_line_or_json);
}
