#include <unistd.h>

#include "writers.h"

static draft *tiny_draft(const char *keys)
{
    g_autoptr(model_file) source = must_open("synth:tiny");
    draft *d = draft_of(source, NAMES_GGUF);
    draft_set(d, keys);
    return d;
}

static const struct {
    const char *model, *keys;
    naming names;
    size_t parts;
} copies[] = {
    {"tiny", "{}"},
    {"tiny:f16", "{'general.alignment': 1}"},
    {"tiny:bf16", "{'general.alignment': 24}"},
    {"tiny:q4_0", "{'general.alignment': 4096}"},
    {"tiny:q4_1", "{'general.alignment': 512}", .parts = 3},
    {"tiny:q5_0", "{'llama.attention.head_count': [4, 4]}"},
    {"tiny:q8_0", "{'tokenizer.ggml.model': 'no_vocab'}"},
    {"tiny:q4_k", "{}"},
    {"tiny:q5_k", "{}"},
    {"tiny-moe:q6_k", "{}", NAMES_GGUF_STACKED},
    {"tiny-moe", "{}"},
};

START_TEST(a_model_comes_back_as_written)
{
    g_autofree char *name = g_strconcat("synth:", copies[_i].model, NULL);
    g_autoptr(model_file) source = must_open(name);
    g_autoptr(draft) d = draft_of(source, copies[_i].names);
    draft_set(d, copies[_i].keys);
    g_autoptr(model_file) model = must_open(write_gguf(d, "model", MAX(copies[_i].parts, 1)));
    assert_same_weights(source, model);
    ck_assert(model->ropes->base == 10000 && !model->ropes->half_split && !model->ropes->factors.rows);
    g_autoptr(tokenizer) t = model_file_tokenizer(model, NULL, NULL);
    ck_assert(tokenizer_is_bytes(t));
}

START_TEST(without_an_output_matrix_the_embedding_serves)
{
    g_autoptr(draft) d = tiny_draft("{}");
    draft_remove(d, "output.weight");
    g_autoptr(model_file) model = must_open(write_gguf(d, "model", 1));
    ck_assert(model->output.rows == 512 && model->output.data == model->embedding.data);
}

START_TEST(a_missing_part_is_named)
{
    g_autoptr(draft) d = tiny_draft("{}");
    const char *first = write_gguf(d, "model", 2), *second = test_scratch("model-00002-of-00002.gguf");
    assert_refused(second, "name the first");
    ASSERT_EXIT(test_shell("cp %s renamed.gguf && cp renamed.gguf %s", first, second), 0);
    assert_refused(test_scratch("renamed.gguf"), "-00001-of-00002.gguf");
    assert_refused(first, "is not part 2 of 2");
    unlink(second);
    assert_refused(first, second);
}

START_TEST(qwen2_has_biases_and_half_split_pairs)
{
    g_autoptr(draft) d =
        tiny_draft("{'general.architecture': 'qwen2', 'qwen2.embedding_length': 64,"
                   "'qwen2.feed_forward_length': 192, 'qwen2.block_count': 2, 'qwen2.rope.freq_base': 1e6,"
                   "'qwen2.attention.head_count': 4, 'qwen2.attention.head_count_kv': 2}");
    draft_add(d, "blk.1.attn_k.bias", &(model_tensor){REF_F32, 1, 32, (const uint8_t *)(float[32]){7}});
    g_autoptr(model_file) model = must_open(write_gguf(d, "model", 1));
    ck_assert(model->ropes->half_split && model->ropes->base == 1e6 && !model->layers[0].k_bias.rows);
    ck_assert_double_eq(ref_load(REF_F32, model->layers[1].k_bias.data, 0), 7);
}

START_TEST(linear_scaling_multiplies_the_rope_factors)
{
    g_autoptr(draft) d = tiny_draft("{'llama.rope.dimension_count': 4, 'llama.rope.scaling.factor': 2.0}");
    draft_add(d, "rope_freqs.weight", &(model_tensor){REF_F32, 1, 2, (const uint8_t *)(float[]){1, 8}});
    g_autoptr(model_file) model = must_open(write_gguf(d, "model", 1));
    ck_assert_uint_eq(model->ropes->factors.cols, 2);
    ck_assert_mem_eq(model->ropes->factors.data, ((float[]){2, 16}), 8);
}

START_TEST(a_tensor_may_lie_beyond_4_gib)
{
    g_autoptr(draft) d = tiny_draft("{}");
    const char *path = write_gguf(d, "model", 1);
    patch_file(path, "output_norm.weight", 4 + 8 + 4, &(uint64_t){5ULL << 30}, 8);
    assert_refused(path, "output_norm.weight ends beyond the file");
    ck_assert_int_eq(truncate(path, 6LL << 30), 0);
    g_autoptr(model_file) model = must_open(path);
    ck_assert_int_eq(model->output_norm.data - model->embedding.data, 5LL << 30);
}

static const char *const refusals[][2] = {
    {"{'general.architecture': 'mamba'}", "architecture 'mamba' is not supported (only llama, qwen2, "},
    {"{'llama.rope.scaling.type': 'longrope'}", "RoPE scaling 'longrope'"},
    {"{'llama.logit_scale': 0.5}", "llama.logit_scale changes the result"},
    {"{'llama.attention.causal': false}", "llama.attention.causal changes the result"},
    {"{'llama.rope.scaling.factor': -1.0}", "llama.rope.scaling.factor is -1"},
    {"{'llama.block_count': null}", "llama.block_count is missing"},
    {"{'llama.block_count': 'two'}", "llama.block_count is not a number"},
    {"{'llama.block_count': 4000000000}", "from 1 to 1024"},
    {"{'llama.block_count': 3}", "blk.2.attn_norm.weight is missing"},
    {"{'llama.block_count': 1}", "has no place"},
    {"{'llama.attention.head_count': 0}", "head_count is 0"},
    {"{'llama.attention.head_count': [4, 2]}", "differs between layers"},
    {"{'llama.attention.head_count_kv': 3}", "do not divide"},
    {"{'llama.attention.head_count_kv': null}", "is 32 x 64, and the configuration calls for 64 x 64"},
    {"{'llama.rope.dimension_count': 3}", "pairs"},
    {"{'llama.expert_count': 2, 'llama.expert_used_count': 3}", "expert_used_count is 3, and must be from 1 to 2"},
    {"{'general.alignment': 0}", "general.alignment"},
};

START_TEST(a_bad_key_is_named)
{
    g_autoptr(draft) d = tiny_draft(refusals[_i][0]);
    assert_refused(write_gguf(d, "model", 1), refusals[_i][1]);
}

START_TEST(an_unknown_type_or_version_is_named)
{
    g_autoptr(draft) d = tiny_draft("{}");
    const char *path = write_gguf(d, "model", 1);
    patch_file(path, "token_embd.weight", 4 + 16, &(uint32_t){21}, 4);
    assert_refused(path, "token_embd.weight has type iq3_s");
    patch_file(path, "GGUF", 0, "\1\0\0\0", 4);
    assert_refused(path, "version 1");
    patch_file(path, "GGUF", 0, "\0\0\0\3", 4);
    assert_refused(path, "big-endian");
}

START_TEST(a_vocabulary_needs_no_bos)
{
    g_autoptr(draft) d = tiny_draft(_i ? BPE_KEYS : PIECES_KEYS);
    draft_set(d, "{'tokenizer.ggml.bos_token_id': null, 'tokenizer.ggml.add_bos_token': false}");
    g_autoptr(model_file) model = must_open(write_gguf(d, "model", 1));
    g_autoptr(tokenizer) t = model_file_tokenizer(model, NULL, NULL);
    ck_assert_int_eq(tokenizer_bos(t), -1);
    ck_assert_str_eq(encoded(t, "a", true), _i ? "3" : "8");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_model_comes_back_as_written, 0, G_N_ELEMENTS(copies));
    tcase_add_test(tests, without_an_output_matrix_the_embedding_serves);
    tcase_add_test(tests, a_missing_part_is_named);
    tcase_add_test(tests, qwen2_has_biases_and_half_split_pairs);
    tcase_add_test(tests, linear_scaling_multiplies_the_rope_factors);
    tcase_add_test(tests, a_tensor_may_lie_beyond_4_gib);
    tcase_add_loop_test(tests, a_bad_key_is_named, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, an_unknown_type_or_version_is_named);
    tcase_add_loop_test(tests, a_vocabulary_needs_no_bos, 0, 2);
}
