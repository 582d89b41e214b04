/* Probes that are past a specification's text, and within or past its conformance tests. */
#include <math.h>

#include "faulty.h"
#include "judge/judge.h"
#include "op/generate.h"

/* Lavapipe's exp() errs by 3.1 ULP, where 3.09 is allowed, on the last of these arguments. */
#define NOTED_CASE "probe:function=exp:n=15028:probe:28620"

static const struct {
    dev_api api;
    int steps; /* from the f32 just above the true value */
    test_status status;
    bool noted;
} errors[] = {
    {DEV_VULKAN, 1, STATUS_PASS, false},  {DEV_VULKAN, 2, STATUS_PASS, true},   {DEV_VULKAN, 3, STATUS_WRONG, false},
    {DEV_VULKAN, -2, STATUS_PASS, false}, {DEV_VULKAN, -3, STATUS_PASS, true},  {DEV_VULKAN, -4, STATUS_WRONG, false},
    {DEV_OPENCL, 1, STATUS_PASS, false},  {DEV_OPENCL, 2, STATUS_WRONG, false},
};

/* Both APIs allow rsqrt() 2 ULP. */
START_TEST(only_the_first_value_past_the_text_is_a_note)
{
    op_case c;
    ck_assert(op_case_parse(&c, "probe:function=rsqrt:n=1:probe:1", NULL));
    g_autoptr(op_data) data = op_data_generate(&c, NULL);
    op_data_set(data, 0, 0, 3);
    float y = (float)(1 / sqrt(3));
    if (y < 1 / sqrt(3))
        y = nextafterf(y, 1);
    y += (float)errors[_i].steps * 0x1p-24F;
    uint8_t *got[OP_MAX_OPERANDS] = {[3] = (uint8_t *)&y};
    const ref_arith *arith = errors[_i].api == DEV_VULKAN ? &ref_arith_shader : &ref_arith_opencl;
    g_autoptr(op_expected) expected = op_oracle(data, arith, NULL, got, NULL);
    test_verdict verdict = {0};
    judge_outputs(data, expected, got, NULL, NULL, &verdict);
    ck_assert_int_eq(verdict.status, errors[_i].status);
    ck_assert_int_eq(verdict.noted, errors[_i].noted);
}

START_TEST(a_baseline_that_lists_a_note_as_failing_still_holds)
{
    test_write("known.csv", "vulkan:0/portable/" NOTED_CASE ",Fail\n");
    g_autoptr(json_t) document = check_json(0, "-d vulkan --strict --baseline known.csv --case " NOTED_CASE);
    const json_t *r = result_with(document, "status", "pass");
    ck_assert(json_is_true(json_object_get(r, "noted")));
    ASSERT_CONTAINS(json_text(r, "message"), "3.1 ULP");
    test_output update = test_shell("assay check -d vulkan --baseline known.csv --update-baseline --case " NOTED_CASE);
    ASSERT_EXIT(update, 0);
    ASSERT_CONTAINS(update.out, "past the specification's text");
    ck_assert_str_eq(test_read(test_scratch("known.csv")), "");
}

START_TEST(each_function_gets_one_line)
{
    test_output run =
        test_shell("assay check -d vulkan --json p.json --case probe:function=exp:n=20:probe:1 --case " NOTED_CASE
                   " --case probe:function=exp:n=30:probe:1 --case probe:function=log:n=9:probe:1"
                   " | grep -o '[a-z]* errs\\|conformance'");
    ck_assert_str_eq(run.out, "exp errs\nconformance\nlog errs\n");
    test_output page = test_shell("assay report p.json >/dev/null && grep -o '[a-z]* errs\\|conformance' report.html");
    ck_assert_str_eq(page.out, run.out);
}

START_TEST(the_driver_suite_has_each_test_once)
{
    test_write("all.skips", ".*\n");
    test_output run =
        test_shell("assay check --suite driver -d vulkan --op probe,gemm --skips all.skips --json out.json;"
                   "grep -o '\"case\".*\"device\": \"[^\"]*\"' out.json | sort >tests;"
                   "grep -c n=2000000 tests; uniq -d tests");
    ck_assert_msg(g_str_has_suffix(run.out, "\n1\n"), "%.2000s", run.out);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, only_the_first_value_past_the_text_is_a_note, 0, G_N_ELEMENTS(errors));
    tcase_add_test(tests, a_baseline_that_lists_a_note_as_failing_still_holds);
    tcase_add_test(tests, each_function_gets_one_line);
    tcase_add_test(tests, the_driver_suite_has_each_test_once);
}
