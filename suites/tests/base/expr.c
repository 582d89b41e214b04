#include "base/expr.h"
#include "support.h"

static bool lookup(const void *context G_GNUC_UNUSED, const char *name, int64_t *value, GError **error)
{
    *value = 67;
    return g_str_equal(name, "m") || fail(error, ERROR_INPUT, "no %s", name);
}

static const struct {
    const char *text;
    int64_t value;
} values[] = {
    {"1 + 2 * 3", 7},    {"(1 + 2) * 3", 9},           {"10 - 3 - 2", 5},        {"cdiv(m, 8)", 9},
    {"cdiv(-7, 2)", -3}, {"min(m, 5) + max(1, 2)", 7}, {"1 << 40", 1LL << 40},   {"m % 32 == 3 && !0", 1},
    {"0 && 1 / 0", 0},   {"m ? 4 : 1 / 0", 4},         {"0 ? 1 : 0 ? 2 : 3", 3}, {"6 & 3 | 8 ^ 1", 11},
    {"0x10u + -~1", 18}, {"1 < 2 == 2 >= 2", 1},
};

START_TEST(expressions_follow_c)
{
    g_autoptr(GError) error = NULL;
    int64_t value = 0;
    REQUIRE(expr_eval(values[_i].text, (expr_scope){lookup}, &value, &error), error);
    ck_assert_int_eq(value, values[_i].value);
}

static const char *const faults[][2] = {
    {"m / (m - 67)", "division by zero"},
    {"1 << 62 << 2", "overflow"},
    {"cdiv(1)", "',' is missing"},
    {"1 +", "name is missing"},
    {"1 2", "operator"},
    {"0 && k", "no k"},
    {"1.5", "not an integer"},
    {"pow(1, 2)", "function"},
    {"", "name is missing"},
};

START_TEST(faults_are_named)
{
    g_autoptr(GError) error = NULL;
    int64_t value = 0;
    ck_assert(!expr_eval(faults[_i][0], (expr_scope){lookup}, &value, &error));
    ASSERT_CONTAINS(error->message, faults[_i][1]);
}

static bool lookup_real(const void *context G_GNUC_UNUSED, const char *name, double *value)
{
    *value = g_str_equal(name, "half") ? 0.5 : -1e30;
    return g_str_equal(name, "half") || g_str_equal(name, "low");
}

START_TEST(reals_compare_as_numbers_and_do_nothing_else)
{
    g_autoptr(GError) error = NULL;
    expr_scope scope = {.lookup = lookup, .lookup_real = lookup_real};
    int64_t value = 0;
    REQUIRE(expr_eval("half > 0 && 1 > half && half != 0 && low < -m && low < half", scope, &value, &error), error);
    ck_assert_int_eq(value, 1);
    REQUIRE(expr_eval("half >= 1 || half == 0 || low >= 0", scope, &value, &error), error);
    ck_assert_int_eq(value, 0);
    ck_assert(!expr_eval("2 * half > 0", scope, &value, &error));
    ASSERT_CONTAINS(error->message, "not compared");
}

START_TEST(lists_split_outside_parentheses)
{
    g_auto(GStrv) parts = expr_split(" min(a, b) , c ", ",");
    ck_assert_uint_eq(g_strv_length(parts), 2);
    ck_assert_str_eq(parts[0], "min(a, b)");
    ck_assert_str_eq(parts[1], "c");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, expressions_follow_c, 0, G_N_ELEMENTS(values));
    tcase_add_loop_test(tests, faults_are_named, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, reals_compare_as_numbers_and_do_nothing_else);
    tcase_add_test(tests, lists_split_outside_parentheses);
}
