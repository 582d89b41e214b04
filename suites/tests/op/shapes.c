/* An op's own condition compares a real variable as a number. A kernel's sees its bits. */
#include "op/contract.h"
#include "op/shape.h"
#include "support.h"

#define ROPE "n_tokens=1,n_heads=1,head_dim=2,pos=0,"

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

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, an_op_compares_reals_as_numbers, 0, G_N_ELEMENTS(shapes));
    tcase_add_test(tests, a_kernel_sees_the_bits_of_a_real);
}
