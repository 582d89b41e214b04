/* An op's own condition compares a real variable as a number. A kernel's sees its bits. */
#include "op/contract.h"
#include "op/shape.h"
#include "support.h"

#define ROPE "n_tokens=1,n_heads=1,head_dim=2,pos=0,"
#define ATTENTION "n_tokens=3,n_heads=2,n_kv_heads=1,head_dim=8,n_kv=6,"

static const struct {
    const char *op, *shape;
    bool meaningful;
} shapes[] = {
    {"rms_norm", "rows=1,cols=1,eps=0", true},
    {"rms_norm", "rows=1,cols=1,eps=1e-30", true},
    {"rms_norm", "rows=1,cols=1,eps=-1e-30", false},
    {"rope", ROPE "base=1", true},
    {"rope", ROPE "base=3e38", true},
    {"rope", ROPE "base=0.999", false},
    {"rope", ROPE "base=-2", false},
    {"rope", ROPE "stretch=0.5", false},
    {"rope", ROPE "ramp_low=-2,ramp_high=-1", true},
    {"rope", ROPE "ramp_low=1", false},
    {"attention", ATTENTION "soft_cap=-1", false},
    {"attention", ATTENTION "window=2,causal=0", false},
};

START_TEST(an_op_compares_reals_as_numbers)
{
    op_shape shape;
    bool made = op_shape_make(&shape, op_find(shapes[_i].op, NULL), NULL, "%s", shapes[_i].shape);
    ck_assert_int_eq(made, shapes[_i].meaningful);
}

START_TEST(a_kernel_sees_the_bits_of_a_real)
{
    g_autoptr(GError) error = NULL;
    op_contract contract = {.op = op_find("rope", NULL)};
    op_shape shape;
    REQUIRE(op_contract_set(&contract, "where", "base == 0x40000000", &error), error);
    REQUIRE(op_shape_make(&shape, contract.op, &error, ROPE "base=2"), error);
    REQUIRE(op_contract_accepts(&contract, &shape, &error), error);
    op_contract_clear(&contract);
}

/* The tokens see 4, 5 and 6 keys, or as many as their window has. */
static const struct {
    const char *form;
    unsigned pairs, keys, v_head_dim, other_bytes;
} traffic[] = {
    {"window=0", 15, 6, 8, 0},
    {"window=9", 15, 6, 8, 0},
    {"window=5", 14, 6, 8, 0},
    {"window=2,with_sinks=1", 6, 4, 8, 2 * 4},
    {"v_head_dim=3,masked=1", 15, 6, 3, 3 * 6 * 4},
};

START_TEST(attention_counts_the_keys_that_it_sees)
{
    op_shape shape;
    ck_assert(op_shape_make(&shape, op_find("attention", NULL), NULL, ATTENTION "kv_type=f16,%s", traffic[_i].form));
    unsigned values = 8 + traffic[_i].v_head_dim;
    ck_assert_double_eq(op_shape_flops(&shape), 2 * 2 * values * traffic[_i].pairs);
    ck_assert_double_eq(op_shape_bytes(&shape), values * (3 * 2 * 4 + traffic[_i].keys * 2) + traffic[_i].other_bytes);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, an_op_compares_reals_as_numbers, 0, G_N_ELEMENTS(shapes));
    tcase_add_test(tests, a_kernel_sees_the_bits_of_a_real);
    tcase_add_loop_test(tests, attention_counts_the_keys_that_it_sees, 0, G_N_ELEMENTS(traffic));
}
