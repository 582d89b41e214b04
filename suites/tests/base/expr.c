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

START_TEST(reals_compare_as_numbers)
{
    g_autoptr(GError) error = NULL;
    expr_scope scope = {.lookup = lookup, .lookup_real = lookup_real};
    int64_t value = 0;
    REQUIRE(expr_eval("half > 0 && 1 > half && half != 0 && low < -m && low < half", scope, &value, &error), error);
    ck_assert_int_eq(value, 1);
    REQUIRE(expr_eval("half >= 1 || half == 0 || low >= 0", scope, &value, &error), error);
    ck_assert_int_eq(value, 0);
}

static const struct {
    const char *text;
    bool is_real;
    double value;
} reals[] = {
    {"2 * half + 1", true, 2},
    {"m / 2", false, 33},
    {"m / 2.0", true, 33.5},
    {"-.5e1f", true, -5},
    {"0x1p-2", true, 0.25},
    {"m ? 1 : half", true, 1},
    {"pow(2, -8 * half / 2)", true, 0.25},
    {"1 << floor(log2(m))", false, 64},
    {"ceil(sqrt(m))", true, 9},
    {"exp(log(1))", true, 1},
    {"i32(-m * half)", false, -33},
    {"f32(1.0 + 1e-10)", true, 1},
    {"bits(half)", false, 0x3F000000},
    {"min(half, 1)", true, 0.5},
    {"half && !half", false, 0},
    {"1 || log2(-1)", false, 1},
};

START_TEST(floats_follow_c)
{
    g_autoptr(GError) error = NULL;
    const expr_scope scope = {.lookup = lookup, .lookup_real = lookup_real};
    expr_value value;
    bool is_real;
    REQUIRE(expr_compute(reals[_i].text, scope, &value, &error), error);
    REQUIRE(expr_check_kind(reals[_i].text, scope, &is_real, &error), error);
    ck_assert(value.is_real == reals[_i].is_real && is_real == value.is_real);
    ck_assert_double_eq(expr_real(value), reals[_i].value);
}

static const char *const real_faults[][2] = {
    {"half", "is 0.5, and not an integer"},
    {"1 << half", "a fraction"},
    {"1 / (half - 0.5)", "division by zero"},
    {"log2(low)", "not a number"},
    {"i64(low)", "overflow"},
    {"1.5.2", "malformed"},
    {"09", "malformed"},
    {"fastdiv_mp(0)", "a divisor outside"},
    {"sin(1)", "pow, log2"},
};

START_TEST(faults_with_floats_are_named)
{
    g_autoptr(GError) error = NULL;
    int64_t value = 0;
    ck_assert(!expr_eval(real_faults[_i][0], (expr_scope){lookup, NULL, lookup_real}, &value, &error));
    ASSERT_CONTAINS(error->message, real_faults[_i][1]);
}

START_TEST(multiplying_divides)
{
    static const uint32_t numbers[] = {1, 2, 3, 7, 64, 641, 65537, INT32_MAX, 1U << 31, (1U << 31) + 1, UINT32_MAX};
    for (size_t d = 0; d < G_N_ELEMENTS(numbers); d++) {
        g_autofree char *multiplier_text = g_strdup_printf("fastdiv_mp(%u)", numbers[d]);
        g_autofree char *shift_text = g_strdup_printf("fastdiv_L(%u)", numbers[d]);
        int64_t multiplier = 0, shift = 0;
        ck_assert(expr_eval(multiplier_text, (expr_scope){lookup, NULL, lookup_real}, &multiplier, NULL));
        ck_assert(expr_eval(shift_text, (expr_scope){lookup, NULL, lookup_real}, &shift, NULL));
        ck_assert_int_le(multiplier, UINT32_MAX);
        for (size_t i = 0; i < 2 * G_N_ELEMENTS(numbers); i++) {
            uint64_t n = numbers[i / 2] - i % 2;
            ck_assert_uint_eq(((n * multiplier >> 32) + n) >> shift, n / numbers[d]);
        }
    }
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
    tcase_add_test(tests, reals_compare_as_numbers);
    tcase_add_loop_test(tests, floats_follow_c, 0, G_N_ELEMENTS(reals));
    tcase_add_loop_test(tests, faults_with_floats_are_named, 0, G_N_ELEMENTS(real_faults));
    tcase_add_test(tests, multiplying_divides);
    tcase_add_test(tests, lists_split_outside_parentheses);
}
