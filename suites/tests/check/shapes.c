/* --shape gives some variables, and the others must suit the kernel's `where`. */
#include "support.h"

static const struct {
    const char *op, *where, *given, *expected;
} parts[] = {
    {"gemv", "type == q4_k", "m=3,k=256", "m=3:k=256:type=q4_k"},
    {"gemv", "type == q8_0 && k == 96", "m=3", "m=3:k=96:type=q8_0"},
    {"gemv_q4_0", "k == 3 * N * subgroup_size / subgroup_size", "m=3", "m=3:k=672"},
    {"gemv_q4_0", "k == 32 * m", "m=7", "m=7:k=224"},
    {"attention", "head_dim == 24 && n_kv_heads == 3 && n_kv == 5", "n_tokens=1,n_heads=6", "n_kv_heads=3:head_dim=24"},
};

static void write_kernel(const char *op, const char *where)
{
    ASSERT_EXIT(test_shell("assay new %s && sed -i '/^where/d; /^op/a where = %s' %s.ini && "
                           "printf '[tune]\\nN = 224\\n' >> %s.ini && mv %s.ini k.ini",
                           op, where, op, op, op),
                0);
}

START_TEST(the_other_variables_suit_where)
{
    write_kernel(parts[_i].op, parts[_i].where);
    const char *const commands[] = {"check --cases 3 --no-sanitize", "bench --time 0.001"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        test_output run =
            test_shell("assay %s -d vulkan --kernel k.ini --shape %s --json -", commands[i], parts[_i].given);
        ASSERT_EXIT(run, 0);
        ASSERT_CONTAINS(run.out, parts[_i].expected);
        ck_assert_ptr_null(strstr(run.out, "the kernel needs"));
    }
}

START_TEST(what_was_given_stays)
{
    write_kernel("gemv", "type == q4_k");
    ASSERT_EXIT(test_shell("assay check -d vulkan --kernel k.ini --shape m=3,k=32"), 3);
    ASSERT_EXIT(test_shell("assay check -d vulkan --kernel k.ini --shape m=3,k=256,type=f32"), 3);
    ASSERT_EXIT(test_shell("assay bench -d vulkan --kernel k.ini --shape m=3,k=256,type=f32"), 3);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_other_variables_suit_where, 0, G_N_ELEMENTS(parts));
    tcase_add_test(tests, what_was_given_stays);
}
