/* Int8 activations are judged tightly: only a value at a rounding boundary is in doubt. */
#include "reference/quantize.h"
#include "op/generate.h"
#include "op/oracle.h"
#include "op/shape.h"
#include "support.h"

/* One row of Q4_0 with the scale 1, where every weight is 1. */
static const uint8_t ONES[] = "\x00\x3C\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99";

/* With 254 in the block, d is 2. */
static ref_value product_with(double value, const ref_value *norm)
{
    enum { X, NORM, W, Y };
    op_shape shape;
    ck_assert(op_shape_make(&shape, op_find("decode_gemv", NULL), NULL, "k=32,m=1,eps=0,normed=%d", norm != NULL));
    g_autoptr(op_data) data = op_data_new(&shape, NULL);
    op_data_set(data, X, 0, 254);
    op_data_set(data, X, 1, value);
    for (size_t i = 0; norm && i < REF_Q8_BLOCK; i++)
        op_data_set(data, NORM, i, norm[i].value);
    memcpy(data->bytes[W], ONES, data->extent[W].row_bytes);
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_shader, NULL, NULL, NULL);
    return expected->out[Y][0];
}

START_TEST(a_value_goes_to_its_nearest_step)
{
    static const double cases[][2] = {{0, 0}, {0.99, 0}, {1.01, 2}, {-6.99, -6}, {-7.01, -8}, {-254, -254}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ref_value y = product_with(cases[i][0], NULL);
        ck_assert_double_eq(y.value, 254 + cases[i][1]);
        ck_assert_double_lt(y.bound, 0.05);
    }
}

START_TEST(a_value_at_a_boundary_may_go_either_way)
{
    ref_value y = product_with(7.000001, NULL);
    ck_assert_double_eq(y.value, 254 + 8);
    ck_assert_double_eq_tol(y.bound, 2, 0.05);
}

START_TEST(the_norm_scales_the_steps)
{
    const ref_value norm[REF_Q8_BLOCK] = {{1}, {0.5}};
    ref_value y = product_with(15, norm);
    ck_assert_double_eq_tol(y.value, (254 + 8) / sqrt((254 * 254 + 15 * 15) / 32.0), 1e-12);
    ck_assert_double_lt(y.bound, 1e-3);
}

START_TEST(a_block_of_zeros_is_exact)
{
    ref_value x[REF_Q8_BLOCK] = {0}, d;
    ref_quantize_q8(&ref_arith_shader, REF_Q8_BLOCK, x, x, &d);
    ck_assert(d.value == 0 && d.bound < 1e-30 && x[0].value == 0 && x[0].bound == 0);
}

/* In this recipe a term is a weight times 3, and under the norm times the gain. */
START_TEST(one_wrong_term_is_several_bounds_at_any_length)
{
    g_autoptr(GError) error = NULL;
    const op_def *op = op_find("decode_gemv", NULL);
    op_case c = {.recipe = op_find_recipe(op, "sparse", NULL), .seed = 1};
    int k = 256 << 2 * (_i / 2), normed = _i % 2;
    REQUIRE(op_shape_make(&c.shape, op, &error, "k=%d,m=16,normed=%d", k, normed), error);
    g_autoptr(op_data) data = op_data_generate(&c, NULL);
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_shader, NULL, NULL, NULL);
    double squares = 0;
    for (int i = 0; i < k; i++)
        squares += pow(op_data_get(data, op_find_operand(op, "x", NULL), i), 2);
    double term = normed ? 3 / sqrt(squares / k) : 3;
    for (int r = 0; r < 16; r++)
        ck_assert_double_lt(expected->out[op_find_operand(op, "y", NULL)][r].bound, term / 4);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_value_goes_to_its_nearest_step);
    tcase_add_test(tests, a_value_at_a_boundary_may_go_either_way);
    tcase_add_test(tests, the_norm_scales_the_steps);
    tcase_add_test(tests, a_block_of_zeros_is_exact);
    tcase_add_loop_test(tests, one_wrong_term_is_several_bounds_at_any_length, 0, 8);
}
