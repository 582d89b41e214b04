#include <math.h>

#include "writers.h"

START_TEST(the_three_files_of_stories260k_hold_one_model)
{
    g_autoptr(model_file) legacy = must_open(test_shared("data/stories260K/stories260K.bin"));
    g_autoptr(model_file) v1 = must_open(test_shared("data/stories260K/stories260K.v1.bin"));
    g_autoptr(model_file) gguf = must_open(test_shared("data/stories260K/stories260K.gguf"));
    ck_assert_uint_eq(legacy->config.n_kv_heads, 4);
    ck_assert_uint_eq(legacy->config.head_dim, 8);
    assert_same_weights(legacy, v1);
    assert_same_weights(legacy, gguf);
}

START_TEST(a_classifier_is_shared_or_separate)
{
    bool tied = _i % 2;
    g_autoptr(model_file) source = must_open("synth:tiny");
    g_autoptr(model_file) model = must_open(write_checkpoint(source, "model.bin", _i / 2, tied, 0));
    if (tied)
        source->output = source->embedding;
    assert_same_weights(source, model);
}

START_TEST(int8_weights_are_within_half_a_step)
{
    /* Groups of 128 run over two rows. */
    static const size_t groups[] = {32, 64, 128, 16};
    g_autoptr(model_file) source = must_open("synth:tiny");
    g_autoptr(model_file) model = must_open(write_checkpoint(source, "model.bin", 2, false, groups[_i]));
    ck_assert_int_eq(model->layers[1].ffn.down.type, groups[_i] == 16 ? REF_F32 : REF_Q8_F32);
    g_autoptr(GPtrArray) before = tensors_of(source);
    g_autoptr(GPtrArray) after = tensors_of(model);
    for (guint t = 0; t < before->len; t++) {
        const model_tensor *tensor = before->pdata[t];
        g_autofree double *want = tensor_values(tensor), *got = tensor_values(after->pdata[t]);
        double largest = 0, worst = 0;
        for (size_t i = 0; i < tensor->rows * tensor->cols; i++) {
            largest = fmax(largest, fabs(want[i]));
            worst = fmax(worst, fabs(want[i] - got[i]));
        }
        ck_assert_double_le(worst, largest / 253);
    }
}

START_TEST(a_file_of_the_wrong_size_or_version_is_refused)
{
    g_autoptr(model_file) source = must_open("synth:tiny");
    const char *path = write_checkpoint(source, "model.bin", _i, true, 32);
    ASSERT_EXIT(test_shell("truncate -s +1 model.bin"), 0);
    assert_refused(path, "too long");
    ASSERT_EXIT(test_shell("truncate -s -2 model.bin"), 0);
    assert_refused(path, "truncated");
    assert_refused(write_checkpoint(source, "model.bin", 3, true, 0), "version 3");
}

START_TEST(other_files_are_told_apart)
{
    assert_refused(test_write("empty", ""), "neither a GGUF file nor");
    assert_refused(test_write("pointer", "version https://git-lfs.example/spec/v1\n"), "Git LFS");
    assert_refused(test_write("model.safetensors", "12345678{}"), "name the folder");
    assert_refused(test_scratch("absent"), "No such file");
}

START_TEST(the_tokenizer_lies_beside_the_checkpoint_and_must_fit)
{
    g_autoptr(model_file) source = must_open("synth:tiny");
    g_autoptr(model_file) model = must_open(write_checkpoint(source, "model.bin", 1, true, 0));
    g_autoptr(GError) absent = NULL;
    g_autoptr(GError) unfit = NULL;
    ck_assert_ptr_null(model_file_tokenizer(model, NULL, &absent));
    ASSERT_CONTAINS(absent->message, "no tokenizer.bin");
    ck_assert_ptr_null(model_file_tokenizer(model, test_shared("data/vocab/llama2-tokenizer.bin"), &unfit));
    ASSERT_CONTAINS(unfit->message, "it has 32000 tokens, and the model 512");
    ASSERT_EXIT(test_shell("cp '%s' tokenizer.bin", test_shared("data/stories260K/tok512.bin")), 0);
    g_autoptr(tokenizer) t = model_file_tokenizer(model, NULL, NULL);
    ck_assert(t && !tokenizer_is_bytes(t) && tokenizer_ends_text(t, 1) && !tokenizer_ends_text(t, 2));
    g_autoptr(model_file) large = must_open("synth:tinyllama");
    ck_assert_ptr_null(model_file_tokenizer(large, test_scratch("tokenizer.bin"), NULL));
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_three_files_of_stories260k_hold_one_model);
    tcase_add_loop_test(tests, a_classifier_is_shared_or_separate, 0, 4);
    tcase_add_loop_test(tests, int8_weights_are_within_half_a_step, 0, 4);
    tcase_add_loop_test(tests, a_file_of_the_wrong_size_or_version_is_refused, 0, 3);
    tcase_add_test(tests, other_files_are_told_apart);
    tcase_add_test(tests, the_tokenizer_lies_beside_the_checkpoint_and_must_fit);
}
