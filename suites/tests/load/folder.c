#include <unistd.h>

#include "writers.h"

static const char *tiny_folder(const char *keys, size_t shards)
{
    g_autoptr(model_file) source = must_open("synth:tiny");
    g_autoptr(draft) d = draft_of(source, NAMES_HF);
    draft_set(d, keys);
    return write_folder(d, "model", shards);
}

START_TEST(a_model_comes_back_as_written)
{
    static const char *const names[] = {"synth:tiny", "synth:tiny:f16", "synth:tiny-moe", "synth:tiny-moe:bf16"};
    g_autoptr(model_file) source = must_open(names[_i]);
    g_autoptr(draft) d = draft_of(source, _i == 3 ? NAMES_HF_STACKED : NAMES_HF);
    g_autoptr(model_file) model = must_open(write_folder(d, "model", 1 + (size_t)_i));
    assert_same_weights(source, model);
    ck_assert(model->ropes->half_split);
}

START_TEST(only_the_configuration_ties_the_embedding)
{
    g_autoptr(model_file) source = must_open("synth:tiny");
    g_autoptr(draft) d = draft_of(source, NAMES_HF);
    draft_remove(d, "lm_head.weight");
    assert_refused(write_folder(d, "model", 1), "lm_head.weight is missing");
    draft_set(d, "{'tie_word_embeddings': true}");
    g_autoptr(model_file) model = must_open(write_folder(d, "model", 1));
    ck_assert_ptr_eq(model->output.data, model->embedding.data);
}

#define LLAMA3                                                                                                         \
    "'rope_type': 'llama3', 'factor': 8, 'low_freq_factor': 1, 'high_freq_factor': 4, "                                \
    "'original_max_position_embeddings': 8192"

START_TEST(rope_reads_the_same_in_both_spellings)
{
    g_autoptr(model_file) model = must_open(tiny_folder(_i ? "{'rope_parameters': {'rope_theta': 500000, " LLAMA3 "}}"
                                                           : "{'rope_theta': 5e5, 'rope_scaling': {" LLAMA3 "}}",
                                                        1));
    g_autofree double *factors = tensor_values(&model->ropes->factors);
    ck_assert(model->ropes->base == 5e5 && factors[3] == 1 && factors[5] == 8);
    /* Pair 4 turns 8192 / (2 pi sqrt(500000)) = 1.84385 times. */
    ck_assert_double_eq_tol(1 / factors[4], 0.84385 / 3 + (1 - 0.84385 / 3) / 8, 1e-5);
}

static const struct {
    const char *keys;
    size_t window;
} windows[] = {
    {"{'sliding_window': 16}", 0},
    {"{'model_type': 'mistral', 'sliding_window': 16}", 16},
    {"{'model_type': 'mistral', 'sliding_window': null}", 0},
    {"{'model_type': 'qwen2', 'sliding_window': 16, 'use_sliding_window': false, 'max_window_layers': 0}", 0},
    {"{'model_type': 'qwen2', 'sliding_window': 16, 'use_sliding_window': true, 'max_window_layers': 0}", 16},
    {"{'model_type': 'qwen2', 'sliding_window': 16, 'use_sliding_window': true, 'max_window_layers': 2}", 0},
    {"{'model_type': 'qwen2', 'sliding_window': 16, 'use_sliding_window': true, 'max_window_layers': 1}", 16},
};

START_TEST(the_window_follows_the_architecture)
{
    g_autoptr(model_file) model = must_open(tiny_folder(windows[_i].keys, 1));
    ck_assert_uint_eq(model->layers[1].window, windows[_i].window);
}

static const char *const refusals[][2] = {
    {"{'model_type': 'gpt2\\nx'}", "architecture 'gpt2?x'"},
    {"{'hidden_act': 'gelu'}", "hidden_act in config.json is 'gelu'"},
    {"{'rope_scaling': {'type': 'dynamic', 'factor': 2}}", "RoPE scaling 'dynamic'"},
    {"{'rope_scaling': {'type': 'linear'}}", "rope_scaling.factor in config.json is missing"},
    {"{'quantization_config': {'quant_method': 'gptq'}}", "'gptq'"},
    {"{'hidden_size': null}", "hidden_size in config.json is missing"},
    {"{'vocab_size': -1}", "vocab_size in config.json is -1"},
    {"{'rope_theta': '1e4'}", "rope_theta in config.json is not a number"},
    {"{'head_dim': 32}", "calls for 128 x 64"},
    {"{'model_type': 'mistral', 'layer_types': ['full_attention', 'chunked_attention']}", "has 'chunked_attention'"},
    {"{'model_type': 'mistral', 'layer_types': ['full_attention']}", "no entry for layer 1"},
    {"{'model_type': 'mamba'}", "(only llama, mistral, "},
    {"{'is_causal': false}", "is_causal in config.json changes the result"},
    {"{'partial_rotary_factor': 0.5}", "partial_rotary_factor"},
    {"{'rope_scaling': {'type': 'yarn', 'factor': 0.5}}", "YaRN with a factor of 0.5"},
};

START_TEST(a_bad_setting_is_named)
{
    assert_refused(tiny_folder(refusals[_i][0], 1), refusals[_i][1]);
}

START_TEST(a_number_that_only_python_writes_is_a_bad_setting_and_not_bad_json)
{
    static const char *const numbers[][2] = {{"1000000000000000019884624838656", "is 1e+30, and must be"},
                                             {"Infinity", "is 1e+308"},
                                             {"NaN", "is not a number"}};
    const char *folder = tiny_folder("{'head_dim': 777}", 1);
    ASSERT_EXIT(test_shell("sed -i s/777/%s/ model/config.json", numbers[_i][0]), 0);
    assert_refused(folder, numbers[_i][1]);
}

START_TEST(a_bad_or_missing_file_is_named)
{
    const char *folder = tiny_folder("{}", 2);
    patch_file(test_scratch("model/1.safetensors"), "\"dtype\":\"", 0, "I32", 3);
    assert_refused(folder, "the tensor model.norm.weight has type I32");
    unlink(test_scratch("model/1.safetensors"));
    assert_refused(folder, "1.safetensors: No such file");
    write_json("model/model.safetensors.index.json", "{'weight_map': {'a': '../other.safetensors'}}");
    assert_refused(folder, "no file of this folder");
    unlink(test_scratch("model/model.safetensors.index.json"));
    assert_refused(folder, "neither model.safetensors nor");
    unlink(test_scratch("model/config.json"));
    assert_refused(folder, "config.json is missing");
}

START_TEST(bytes_stand_in_only_for_a_model_with_no_vocabulary)
{
    const char *folder = tiny_folder("{'eos_token_id': [6, 7]}", 1);
    g_autoptr(model_file) model = must_open(folder);
    g_autoptr(tokenizer) bytes = model_file_tokenizer(model, NULL, NULL);
    ck_assert(tokenizer_is_bytes(bytes));
    assert_tokenizer_refused(folder, "has no vocabulary");
    test_write("model/tokenizer.model", "");
    ck_assert_ptr_null(model_file_tokenizer(model, NULL, NULL));
    write_json("model/tokenizer.json", PIECES_JSON);
    g_autoptr(tokenizer) t = model_file_tokenizer(model, NULL, NULL);
    ck_assert(!tokenizer_is_bytes(t) && tokenizer_ends_text(t, 7) && !tokenizer_ends_text(t, 8));
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_model_comes_back_as_written, 0, 4);
    tcase_add_test(tests, only_the_configuration_ties_the_embedding);
    tcase_add_loop_test(tests, rope_reads_the_same_in_both_spellings, 0, 2);
    tcase_add_loop_test(tests, the_window_follows_the_architecture, 0, G_N_ELEMENTS(windows));
    tcase_add_loop_test(tests, a_bad_setting_is_named, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, a_number_that_only_python_writes_is_a_bad_setting_and_not_bad_json, 0, 3);
    tcase_add_test(tests, a_bad_or_missing_file_is_named);
    tcase_add_test(tests, bytes_stand_in_only_for_a_model_with_no_vocabulary);
}
