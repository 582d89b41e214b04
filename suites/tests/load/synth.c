#include <math.h>

#include "models.h"

START_TEST(the_shapes_are_those_of_the_real_models)
{
    static const struct {
        const char *name;
        uint64_t parameters;
    } models[] = {{"synth:tinyllama", 1100048384},
                  {"synth:llama2-7b", 6738415616},
                  {"synth:llama3-8b", 8030261248},
                  {"synth:mixtral", 46702792704}};
    g_autoptr(model_file) model = must_open(models[_i].name);
    g_autoptr(GPtrArray) tensors = tensors_of(model);
    uint64_t count = 0;
    for (guint i = 0; i < tensors->len; i++)
        count += ((model_tensor *)tensors->pdata[i])->rows * ((model_tensor *)tensors->pdata[i])->cols;
    ck_assert_uint_eq(count, models[_i].parameters);
    ck_assert_int_eq(model->layers[0].q.type, REF_Q4_0);
}

START_TEST(a_product_is_about_as_large_as_its_input)
{
    g_autofree char *name = g_strconcat("synth:llama2-7b:", ref_type_names[_i], NULL);
    if (_i == REF_I32 || _i == REF_I8) {
        assert_refused(name, "no type for weights");
        return;
    }
    g_autoptr(model_file) model = must_open(name);
    model_tensor top = model->layers[31].ffn.down;
    top.rows = 16;
    g_autofree double *values = tensor_values(&top);
    double squares = 0, sum = 0, count = (double)(top.rows * top.cols);
    for (size_t i = 0; i < top.rows * top.cols; i++) {
        squares += values[i] * values[i];
        sum += values[i];
    }
    ck_assert_double_eq_tol(sqrt(squares / (double)top.rows), 1, 0.4);
    ck_assert_double_lt(fabs(sum / count), 0.05 * sqrt(squares / count));
}

START_TEST(a_row_is_the_same_however_it_is_read)
{
    g_autoptr(model_file) model = must_open("synth:tiny-moe:q4_0");
    const model_tensor *experts = model->layers[1].experts.up;
    g_autoptr(GBytes) whole = tensor_bytes(&experts[0]);
    g_autoptr(GBytes) other = tensor_bytes(&experts[1]);
    uint8_t rows[2 * 36];
    model_tensor_read(&experts[0], 5, 2, rows);
    ck_assert_mem_eq(rows, (const uint8_t *)g_bytes_get_data(whole, NULL) + 5 * 36, sizeof rows);
    ck_assert_mem_ne(rows, rows + 36, 36);
    ck_assert(!g_bytes_equal(whole, other));
}

START_TEST(an_unknown_name_is_refused)
{
    assert_refused("synth:tinylama", "tinyllama");
    assert_refused("synth:", "synthetic model");
    assert_refused("synth:tiny:q3", "weight type");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_shapes_are_those_of_the_real_models, 0, 4);
    tcase_add_loop_test(tests, a_product_is_about_as_large_as_its_input, 0, REF_TYPE_COUNT);
    tcase_add_test(tests, a_row_is_the_same_however_it_is_read);
    tcase_add_test(tests, an_unknown_name_is_refused);
}
