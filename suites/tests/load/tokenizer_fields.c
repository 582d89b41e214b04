/* Each field of a tokenizer's files is honoured, noted or refused. */
#include <jansson.h>

#include "model/text/vocabulary.h"
#include "writers.h"

static json_t *read_cases(void)
{
    json_t *cases = json_load_file(test_source("suites/tests/load/tokenizer_cases.json"), 0, NULL);
    ck_assert_ptr_nonnull(cases);
    return cases;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static const char *write_patched(json_t *patch)
{
    json_auto_t *cases = read_cases();
    json_t *file = json_object_get(cases, "base");
    ck_assert_int_eq(json_object_update_recursive(file, patch), 0);
    ck_assert_int_eq(json_dump_file(file, test_scratch("tokenizer.json"), 0), 0);
    return test_scratch("tokenizer.json");
}

/* `patch` is written with ' for ". */
static const char *json_with(const char *patch)
{
    json_auto_t *parsed = json_load_file(write_json("patch.json", patch), 0, NULL);
    return write_patched(parsed);
}

static const char *ids_of(const tokenizer *t, const char *text, unsigned options)
{
    static char line[1024];
    g_autoptr(GArray) ids = tokenizer_encode(t, text, strlen(text), options);
    line[0] = '\0';
    for (guint i = 0; i < ids->len; i++)
        g_snprintf(line + strlen(line), sizeof line - strlen(line), "%s%d", i ? " " : "",
                   g_array_index(ids, int32_t, i));
    return line;
}

/* With `words` NULL there must be no note. */
static void assert_noted(const tokenizer *t, const char *words)
{
    const char *note = tokenizer_note(t, 0);
    ck_assert_msg(words ? note && strstr(note, words) : !note, "the note is %s", note ? note : "missing");
}

START_TEST(each_field_gives_the_ids_of_the_library)
{
    json_auto_t *cases = read_cases();
    const json_t *fields = json_object_get(cases, "fields");
    ck_assert_uint_gt(json_array_size(fields), 30);
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *sample = json_array_get(fields, i);
        g_autoptr(tokenizer) t = must_open_tokenizer(write_patched(json_object_get(sample, "patch")));
        const char *ids = ids_of(t, text_at(sample, "text"), ENCODE_BOS | ENCODE_COMPLETE);
        ck_assert_msg(g_str_equal(ids, text_at(sample, "ids")), "case %zu gives %s", i, ids);
    }
}

static void append_word(void *context, const char *word, size_t length)
{
    GString *words = context;
    g_string_append_printf(words, "%s%.*s", words->len ? "|" : "", (int)length, word);
}

static void assert_words(const char *path, const char *want)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(path);
    g_autoptr(GString) text = g_string_new(want);
    g_autoptr(GString) words = g_string_new(NULL);
    g_string_replace(text, "|", "", 0);
    splitter_run(t->splitter, text->str, text->len, append_word, words);
    ck_assert_str_eq(words->str, want);
}

START_TEST(each_family_cuts_its_own_words)
{
    json_auto_t *cases = read_cases();
    const json_t *family = json_array_get(json_object_get(cases, "families"), _i);
    const json_t *patterns = json_object_get(family, "patterns");
    json_t *steps = json_array();
    for (size_t i = 0; i < json_array_size(patterns); i++)
        json_array_append_new(
            steps, json_pack("{ss s{sO}}", "type", "Split", "pattern", "Regex", json_array_get(patterns, i)));
    json_auto_t *patch = json_pack("{s{ss so}}", "pre_tokenizer", "type", "Sequence", "pretokenizers", steps);
    assert_words(write_patched(patch), text_at(family, "words"));
    g_autofree char *pre = g_strdup_printf("{'tokenizer.ggml.pre': '%s'}", text_at(family, "pre"));
    assert_words(write_gguf_vocabulary(BPE_KEYS, pre), text_at(family, "words"));
}

START_TEST(a_gguf_is_cut_as_llama_cpp_cuts_it)
{
    assert_words(write_gguf_vocabulary(BPE_KEYS, "{'tokenizer.ggml.pre': 'gpt-4o'}"), "hello|World| приветМир");
    assert_words(write_gguf_vocabulary(BPE_KEYS, "{'tokenizer.ggml.pre': 'default'}"), "it|'|s| |123|4| |$+|a");
}

static const char *const refused[][2] = {
    {"{'version': '3.0'}", "version = \"3.0\""},
    {"{'casing': 'upper'}", "casing"},
    {"{'piece_normalizer': {'type': 'PrefixSpace'}}", "piece_normalizer"},
    {"{'model': {'byte_level': true}}", "byte_level"},
    {"{'model': {'dropout': 0.1}}", "dropout = 0.1"},
    {"{'model': {'continuing_subword_prefix': '##'}}", "continuing_subword_prefix"},
    {"{'model': {'end_of_word_suffix': '</w>'}}", "end_of_word_suffix"},
    {"{'model': {'fuse_unk': 1}}", "fuse_unk = 1"},
    {"{'model': {'unk_token': '?'}}", "unk_token"},
    {"{'model': {'merges': ['a b', 'b b']}}", "merge 1"},
    {"{'model': {'vocab': {'c': 5}}}", "the id 5"},
    {"{'added_tokens': [{'id': 19, 'content': 'x', 'greedy': true}]}", "greedy"},
    {"{'normalizer': {'type': 'Replace', 'pattern': {'String': ' '}, 'content': '_'}}", "content"},
    {"{'pre_tokenizer': {'type': 'Digits', 'base': 16}}", "base"},
    {"{'pre_tokenizer': {'type': 'Metaspace', 'replacement': '▁', 'prepend_scheme': 'last'}}", "prepend_scheme"},
    {"{'pre_tokenizer': {'type': 'Split', 'pattern': {'String': ''}}}", "pattern"},
    {"{'pre_tokenizer': {'type': 'Split', 'pattern': {'String': 'a'}, 'behavior': 'Doubled'}}", "Doubled"},
    {"{'post_processor': {'type': 'RobertaProcessing'}}", "RobertaProcessing"},
    {"{'post_processor': {'type': 'TemplateProcessing', 'single': [{'ids': [1, 2]}, {'seq': 'A'}]}}", "single"},
    {"{'truncation': {'max_length': 4, 'strategy': 'OnlySecond'}}", "OnlySecond"},
    {"{'padding': {'strategy': 'BatchLongest', 'pad_id': 99}}", "token 99"},
    {"{'version': '2.0', 'piece_normalizer': {'type': 'Metaspace', 'whitespace_match': 'any_unicode'}}", "any_unicode"},
};

START_TEST(other_fields_are_refused_by_name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_tokenizer_refused(json_with(refused[i][0]), refused[i][1]);
    static const char *const keys[] = {"remove_extra_whitespaces", "normalizer.lowercase", "casing"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *key = g_strdup_printf("{'tokenizer.ggml.%s': true}", keys[i]);
        assert_tokenizer_refused(write_gguf_vocabulary(PIECES_KEYS, key), keys[i]);
    }
}

static const struct {
    const char *keys, *more, *text, *ids, *note;
} gguf_samples[] = {
    {BPE_KEYS, "{'tokenizer.ggml.pre': null}", "1111", "5 4 4", "pre is missing"},
    {BPE_KEYS, "{'tokenizer.ggml.pre': 'default'}", "1111", "5 4 4"},
    {BPE_KEYS, "{'tokenizer.ggml.pre': 'lfm2', 'tokenizer.ggml.bos_token_id': null}", "aa", "8", "no BOS"},
    {BPE_KEYS, "{'tokenizer.ggml.add_space_prefix': true}", "a", "3", "add_space_prefix"},
    {PIECES_KEYS, "{'tokenizer.ggml.add_eos_token': true}", "a", "1 8 2", "add_eos_token"},
    {PIECES_KEYS, "{'tokenizer.ggml.metaspace.prepend_scheme': 'first'}", "</s>a", "1 2 8", "prepend_scheme"},
    {PIECES_KEYS, "{'tokenizer.ggml.normalizer.nfc': true}", "a\xCC\x81", "1 4 0"},
    {PIECES_KEYS, "{'tokenizer.ggml.remove_extra_whitespaces': false, 'general.name': 'Phi3'}", "</s> a", "1 2 8"},
    {PIECES_KEYS, "{'general.name': 'Phi3'}", "</s>\u00A0", "1 2 4 0"},
    {PIECES_KEYS, "{'tokenizer.ggml.token_type': [2, 3, 1, 6, 1, 1, 1, 1, 1]}", "</s>", "1 2"},
    {BPE_KEYS, "{'tokenizer.ggml.tokens': ['a', 'b', 'ab', 'bbb'], 'tokenizer.ggml.token_type': [1, 1, 4, 4]}", "abbb",
     "0 3"},
};

START_TEST(each_key_of_a_gguf_is_followed)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(write_gguf_vocabulary(gguf_samples[_i].keys, gguf_samples[_i].more));
    ck_assert_str_eq(ids_of(t, gguf_samples[_i].text, ENCODE_BOS | ENCODE_COMPLETE), gguf_samples[_i].ids);
    assert_noted(t, gguf_samples[_i].note);
}

static const struct {
    const char *file, *contents, *text, *ids, *note;
} folder_samples[] = {
    {"tokenizer_config.json", "{'add_bos_token': true, 'legacy': false, 'bos_token': '<s>'}", "a", "1 8"},
    {"tokenizer_config.json", "{'add_bos_token': false}", "a", "1 8", "tokenizer.json was followed: BOS is added"},
    {"tokenizer_config.json", "{'add_eos_token': true}", "a", "1 8", "add_eos_token"},
    {"tokenizer_config.json", "{'add_prefix_space': false}", "a", "1 8", "add_prefix_space"},
    {"tokenizer_config.json", "{'legacy': true}", "</s>a", "1 2 5", "legacy"},
    {"tokenizer_config.json", "{'bos_token': '</s>'}", "a", "1 8", "BOS is 1"},
    {"tokenizer_config.json", "{'split_special_tokens': true}", "</s>", "1 4 0 0 0 0"},
    {"tokenizer_config.json", "{'added_tokens_decoder': {'10': {'content': '<y>'}, '9': {'content': '<x>'}}}", "<x><y>",
     "1 9 10"},
    {"tokenizer_config.json", "{'added_tokens_decoder': {'20': {'content': '<x>'}}}", "<x>", "1 9", "id 20 gets id 9"},
    {"tokenizer_config.json", "{'added_tokens_decoder': {'2': {'content': '</s>', 'rstrip': true}}}", "</s> a",
     "1 2 5"},
    {"tokenizer_config.json", "{'additional_special_tokens': ['<y>'], 'pad_token': '<x>'}", "<x><y>", "1 9 10"},
    {"tokenizer_config.json", "{'model_max_length': 1000000000000000019884624838656, 'limits': [-Infinity, NaN]}", "a",
     "1 8"},
    {"added_tokens.json", "{'a\\\"NaN': 9}", "a\"NaN", "1 9"},
    {"special_tokens_map.json", "{'unk_token': {'content': '<unk>'}}", "<unk>", "1 0"},
    {"added_tokens.json", "{'<x>': 9}", "<x>", "1 9"},
};

START_TEST(the_files_beside_tokenizer_json_count)
{
    write_json("tokenizer.json", PIECES_JSON);
    write_json(folder_samples[_i].file, folder_samples[_i].contents);
    g_autoptr(tokenizer) t = must_open_tokenizer(test_scratch("."));
    ck_assert_str_eq(encoded(t, folder_samples[_i].text, true), folder_samples[_i].ids);
    assert_noted(t, folder_samples[_i].note);
}

static const char *const reported[][4] = {
    {"added-token-normalized", "<|turn|>user", "1 23 15\n"},
    {"fuse-unk", "okxyz", "1 18 0\n"},
    {"gguf-no-pre/no-pre.gguf", "1234", "258 19\n", "warning: tokenizer.ggml.pre is missing"},
    {"gguf-no-pre/pre-default.gguf", "1234", "258 19\n"},
    {"add-bos-in-config-only", "ok", "18\n", "tokenizer.json was followed: no BOS is added"},
    {"add-bos-in-config-only/off", "ok", "1 18\n", "tokenizer.json was followed: BOS is added"},
};

START_TEST(files_from_bug_reports_give_their_ids)
{
    test_output shown =
        test_shell("assay tokenize '%s/%s' -i '%s'", test_shared("data/tokenizers"), reported[_i][0], reported[_i][1]);
    ck_assert_str_eq(shown.out, reported[_i][2]);
    ck_assert_msg(reported[_i][3] ? strstr(shown.err, reported[_i][3]) != NULL : !*shown.err, "%s", shown.err);
}

START_TEST(a_prompt_is_neither_cut_nor_ended)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(
        json_with("{'truncation': {'max_length': 2}, 'post_processor': {'type': 'TemplateProcessing',"
                  "'single': [{'seq': 'A'}, {'ids': [2]}]}}"));
    ck_assert_str_eq(ids_of(t, "a b", ENCODE_BOS), "5 9 6");
    ck_assert_str_eq(ids_of(t, "a b", ENCODE_COMPLETE), "5 9");
    assert_noted(t, "only `tokenize`");
}

START_TEST(special_tokens_can_be_left_as_text)
{
    g_autoptr(tokenizer) t =
        must_open_tokenizer(json_with("{'added_tokens': [{'content': 'a.b', 'special': true}, {'content': 'b.a'}]}"));
    ck_assert_str_eq(ids_of(t, "a.b b.a", 0), "19 9 20");
    ck_assert_str_eq(ids_of(t, "a.b b.a", ENCODE_NO_SPECIAL), "14 6 9 20");
}

/* The added tokens of a family, and "y" for each that ends a text. */
static const char *const endings[][2] = {
    {"<|endoftext|> <|im_start|> <|im_end|> </think>", "ynyn"},
    {"<eos> <start_of_turn> <end_of_turn>", "yny"},
    {"<|return|> <|call|> <|end|> <|message|>", "yynn"},
    {"<|end|> <|user|>", "yn"},
    {"<｜end▁of▁sentence｜> <｜User｜>", "yn"},
    {"</s> [/INST]", "yn"},
};

START_TEST(each_family_ends_its_texts)
{
    g_auto(GStrv) names = g_strsplit(endings[_i][0], " ", -1);
    g_autofree char *objects = g_strjoinv("', 'special': true}, {'content': '", names);
    g_autofree char *patch = g_strdup_printf("{'added_tokens': [{'content': '%s', 'special': true}]}", objects);
    g_autofree char *strings = g_strjoinv("', '", names);
    g_autofree char *keys =
        g_strdup_printf("{'tokenizer.ggml.tokens': ['a', '%s'], 'tokenizer.ggml.token_type': [1%.*s]}", strings,
                        2 * (int)g_strv_length(names), ",3,3,3,3");
    for (int gguf = 0; gguf < 2; gguf++) {
        g_autoptr(tokenizer) t = must_open_tokenizer(gguf ? write_gguf_vocabulary(BPE_KEYS, keys) : json_with(patch));
        for (size_t i = 0; names[i]; i++)
            ck_assert_int_eq(tokenizer_ends_text(t, vocab_find_added(t, names[i])), endings[_i][1][i] == 'y');
    }
}

START_TEST(a_tag_of_html_ends_no_text)
{
    g_autoptr(tokenizer) t = must_open_tokenizer(json_with("{'added_tokens': [{'content': '</s>'}]}"));
    ck_assert(!tokenizer_ends_text(t, 2));
}

/* As Gemma 3's <image_soft_token> does. */
START_TEST(an_added_token_may_lie_beyond_the_model)
{
    g_autoptr(model_file) model = must_open("synth:tiny");
    json_t *vocab = json_object();
    for (size_t id = 19; id < model->config.vocab; id++) {
        g_autofree char *text = g_strdup_printf("%zu", id);
        json_object_set_new(vocab, text, json_integer((json_int_t)id));
    }
    json_auto_t *patch = json_pack("{s{so} s[{ss}]}", "model", "vocab", vocab, "added_tokens", "content", "a.b");
    g_autoptr(tokenizer) t = model_file_tokenizer(model, write_patched(patch), NULL);
    ck_assert_ptr_nonnull(t);
    ck_assert_uint_eq(tokenizer_size(t), model->config.vocab);
    ck_assert_str_eq(encoded(t, "a.b", false), "14 6");
    assert_noted(t, "no row");
    json_object_set_new(vocab, "more", json_integer((json_int_t)model->config.vocab));
    ck_assert_ptr_null(model_file_tokenizer(model, write_patched(patch), NULL));
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, each_field_gives_the_ids_of_the_library);
    tcase_add_loop_test(tests, each_family_cuts_its_own_words, 0, 6);
    tcase_add_test(tests, a_gguf_is_cut_as_llama_cpp_cuts_it);
    tcase_add_test(tests, other_fields_are_refused_by_name);
    tcase_add_loop_test(tests, each_key_of_a_gguf_is_followed, 0, G_N_ELEMENTS(gguf_samples));
    tcase_add_loop_test(tests, the_files_beside_tokenizer_json_count, 0, G_N_ELEMENTS(folder_samples));
    tcase_add_loop_test(tests, files_from_bug_reports_give_their_ids, 0, G_N_ELEMENTS(reported));
    tcase_add_test(tests, a_prompt_is_neither_cut_nor_ended);
    tcase_add_test(tests, special_tokens_can_be_left_as_text);
    tcase_add_loop_test(tests, each_family_ends_its_texts, 0, G_N_ELEMENTS(endings));
    tcase_add_test(tests, a_tag_of_html_ends_no_text);
    tcase_add_test(tests, an_added_token_may_lie_beyond_the_model);
}
