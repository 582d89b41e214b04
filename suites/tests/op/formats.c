/* The weight formats that a kernel gets only on request, and the values that their recipes reach. */
#include <math.h>

#include "op/generate.h"
#include "op/pick.h"
#include "op/shape.h"
#include "support.h"

static const struct {
    const char *key, *value;
    bool accepted, drawn;
} requests[] = {
    {"handles", "type"},
    {"where", "type_block == 32"},
    {"handles", "type, mxfp4", .accepted = true},
    {"types", "w:q4_0|mxfp4", .accepted = true, .drawn = true},
    {"where", "type == mxfp4", .accepted = true, .drawn = true},
};

static void pick(const op_contract *contract, uint64_t seed, op_shape *shape)
{
    ck_assert(op_pick_shape(&(op_picker){.contract = contract, .budget = 1e6}, &(rng){seed}, shape));
}

START_TEST(a_kernel_gets_a_newer_format_only_if_it_names_it)
{
    op_contract contract = {.op = op_find("gemv", NULL)};
    ck_assert(op_contract_set(&contract, requests[_i].key, requests[_i].value, NULL));
    op_shape shape;
    ck_assert(op_shape_make(&shape, contract.op, NULL, "m=1,k=32,type=mxfp4"));
    ck_assert_int_eq(op_contract_accepts(&contract, &shape, NULL), requests[_i].accepted);
    uint32_t drawn = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        pick(&contract, seed, &shape);
        drawn |= 1U << op_shape_extent(&shape, 0).type;
    }
    ck_assert_uint_eq(drawn & OP_NEWER_WEIGHT_TYPES, requests[_i].drawn << REF_MXFP4);
    op_contract_clear(&contract);
}

START_TEST(a_handled_format_changes_no_random_case)
{
    op_contract before = {.op = op_find("gemm", NULL)}, after = before;
    ck_assert(op_contract_set(&before, "handles", "type", NULL));
    ck_assert(op_contract_set(&after, "handles", "type, q5_1, fp8_f32", NULL));
    for (uint64_t seed = 0; seed < 200; seed++) {
        op_shape old, new;
        pick(&before, seed, &old);
        pick(&after, seed, &new);
        ck_assert_mem_eq(&old, &new, sizeof old);
    }
}

START_TEST(a_format_that_the_op_lacks_is_refused)
{
    g_autoptr(GError) error = NULL;
    ck_assert(!op_contract_set(&(op_contract){.op = op_find("softmax", NULL)}, "handles", "mxfp4", &error));
    ASSERT_CONTAINS(error->message, "softmax has no operand of mxfp4");
}

static bool lists_type(const op_def *op, ref_type type)
{
    g_autofree char *form = g_strdup_printf("type=%s;", ref_type_names[type]);
    for (const char *const *shape = op->fixed; *shape; shape++)
        if (g_str_has_prefix(*shape, form))
            return true;
    return false;
}

/* A kernel that merely handles a format gets no random case in it. */
START_TEST(each_newer_format_has_a_listed_case)
{
    for (const char *const *name = (const char *[]){"gemv", "gemm", "moe_gemv", "embed", NULL}; *name; name++)
        ck_assert_msg(lists_type(op_find(*name, NULL), (ref_type)_i), "%s lists no %s", *name, ref_type_names[_i]);
}

/* The largest weight of each row, with a check that all are finite, and whole if the recipe is. */
static void find_largest(const char *id, bool whole, double *largest)
{
    g_autoptr(GError) error = NULL;
    op_case c;
    REQUIRE(op_case_parse(&c, id, &error), error);
    g_autoptr(op_data) data = op_data_generate(&c, &error);
    REQUIRE(data, error);
    const op_extent *w = &data->extent[0];
    const ref_format *format = &ref_formats[w->type];
    for (uint64_t row = 0; row < w->rows; row++) {
        double values[REF_LARGEST_BLOCK], magnitudes[REF_LARGEST_BLOCK];
        format->decode(data->bytes[0] + row * w->row_bytes, w->cols / format->block_values, values, magnitudes);
        largest[row] = 0;
        for (uint64_t col = 0; col < w->cols; col++) {
            ck_assert(isfinite(values[col]) && (!whole || values[col] == rint(values[col])));
            largest[row] = fmax(largest[row], fabs(values[col]));
        }
    }
}

START_TEST(every_recipe_gives_finite_weights_and_the_exact_ones_whole)
{
    for (const op_recipe *recipe = op_find("gemv", NULL)->recipes; recipe->name; recipe++) {
        g_autofree char *id = g_strdup_printf("gemv:m=16:k=256:type=%s:%s:1", ref_type_names[_i], recipe->name);
        find_largest(id, recipe->step, (double[16]){0});
    }
}

START_TEST(extremes_reach_both_ends_of_mxfp4)
{
    double largest[8];
    find_largest("gemv:m=8:k=256:type=mxfp4:extremes:1", false, largest);
    ck_assert_double_eq(largest[0], 6 * 0x1p-127);
    ck_assert_double_eq(largest[7], 6 * 0x1p105);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_kernel_gets_a_newer_format_only_if_it_names_it, 0, G_N_ELEMENTS(requests));
    tcase_add_test(tests, a_handled_format_changes_no_random_case);
    tcase_add_test(tests, a_format_that_the_op_lacks_is_refused);
    tcase_add_loop_test(tests, each_newer_format_has_a_listed_case, REF_Q5_1, REF_TYPE_COUNT);
    tcase_add_loop_test(tests, every_recipe_gives_finite_weights_and_the_exact_ones_whole, REF_Q5_1, REF_TYPE_COUNT);
    tcase_add_test(tests, extremes_reach_both_ends_of_mxfp4);
}
