/* The C API, called as an engine would. */
#include "api/assay.h"
#include "json_fields.h"
#include "reference/format.h"
#include "support.h"

typedef struct {
    bool to_int8;     /* rounds x to int8, 32 values at a time */
    bool by_256;      /* or that many */
    bool drops_block; /* of a long row */
} habits;

static float rounded(const float *x, size_t c, size_t block)
{
    float largest = 0;
    for (size_t i = c / block * block; i < c / block * block + block; i++)
        largest = fmaxf(largest, fabsf(x[i]));
    return largest > 0 ? roundf(x[c] / (largest / 127)) * (largest / 127) : 0;
}

static assay_status gemv(assay_call *call, void *user)
{
    const habits *habit = user;
    size_t m = assay_get_size(call, "m"), k = assay_get_size(call, "k");
    assay_operand w = assay_get_operand(call, "w");
    const float *given = assay_get_operand(call, "x").data;
    float *y = assay_get_operand(call, "y").data;
    g_autofree float *x = g_new(float, k);
    for (size_t c = 0; c < k; c++)
        x[c] = habit->to_int8 ? rounded(given, c, habit->by_256 ? 256 : 32) : given[c];
    for (size_t r = 0; r < m; r++) {
        y[r] = 0;
        for (size_t c = habit->drops_block && k > 10000 ? 32 : 0; c < k; c++) {
            const uint8_t *block = (const uint8_t *)w.data + r * w.stride_bytes + c / 32 * 18;
            y[r] += (float)ref_load(REF_F16, block, 0) * (float)((block[2 + c % 16] >> (c & 16) / 4 & 15) - 8) * x[c];
        }
    }
    return ASSAY_HELD;
}

static const struct {
    habits habit;
    const char *declarations;
    assay_status status;
    const char *report;
} engines[] = {
    {{0}, NULL, ASSAY_HELD, " 0 failed"},
    {{0}, "handles = w_stride; where = k > 64", ASSAY_HELD, " 0 failed"},
    {{.to_int8 = true}, NULL, ASSAY_FAILED, "assay_set(session, \"case\", \"gemv_q4_0:m=1:k=32:"},
    {{.to_int8 = true}, "rounds = x:q8", ASSAY_HELD, "rounds x:q8"},
    {{.to_int8 = true, .drops_block = true}, "rounds = x:q8", ASSAY_FAILED, "only when k is 10016 or more"},
    {{.to_int8 = true, .by_256 = true}, "where = k % 256 == 0; rounds = x:q8_k", ASSAY_HELD, "rounds x:q8_k"},
    {{.to_int8 = true, .by_256 = true, .drops_block = true},
     "where = k % 256 == 0; rounds = x:q8_k",
     ASSAY_FAILED,
     "WRONG"},
    {{0}, "rounds = sum:bf16", ASSAY_HELD, " 0 failed, 0 skipped"},
    {{.drops_block = true}, "rounds = sum:f16", ASSAY_FAILED, "in extra launch"},
    {{0}, "rounds = z:q8", ASSAY_BAD_USAGE, "unknown operand or intermediate 'z'"},
    {{0}, "ignores = x", ASSAY_BAD_USAGE, "cannot do without x"},
    {{0}, "where = k < 0", ASSAY_NOTHING_RAN, "it needs k < 0"},
};

START_TEST(a_callback_is_judged_by_what_it_declares)
{
    assay_session *session = assay_new("a test");
    assay_register(session, "gemv_q4_0", "loop", engines[_i].declarations, gemv, (void *)&engines[_i].habit);
    assay_set(session, "suite", "smoke");
    assay_status status = assay_check(session);
    ASSERT_CONTAINS(assay_report(session), engines[_i].report);
    ck_assert_int_eq(status, engines[_i].status);
    assay_free(session);
}

static assay_status last_largest(assay_call *call, void *user G_GNUC_UNUSED)
{
    assay_operand x = assay_get_operand(call, "x");
    int32_t *index = assay_get_operand(call, "index").data;
    for (size_t r = 0; r < x.rows; r++) {
        const float *row = (const float *)x.data + r * x.cols;
        index[r] = 0;
        for (size_t c = 0; c < x.cols; c++)
            index[r] = row[c] >= row[index[r]] ? (int32_t)c : index[r];
    }
    return ASSAY_HELD;
}

START_TEST(an_op_and_a_kernel_are_chosen_and_a_callback_may_waive_an_edge)
{
    assay_session *session = assay_new("a test");
    assay_register(session, "gemv_q4_0", "waiving", NULL, gemv, &(habits){.to_int8 = true});
    assay_register(session, "argmax", "silent", NULL, last_largest, NULL);
    assay_register(session, "argmax", "waiving", "waives = ties", last_largest, NULL);
    assay_set(session, "suite", "smoke");
    assay_set(session, "op", "argmax");
    ck_assert_int_eq(assay_check(session), ASSAY_FAILED);
    assay_set(session, "kernel", "waiving");
    assay_set(session, "strict", "true");
    ck_assert_int_eq(assay_check(session), ASSAY_HELD);
    assay_set(session, "kernel", "absent");
    ck_assert_int_eq(assay_check(session), ASSAY_BAD_USAGE);
    assay_free(session);
}

static assay_status misread(assay_call *call, void *user G_GNUC_UNUSED)
{
    return assay_get_size(call, "colls") ? ASSAY_FAILED : ASSAY_HELD;
}

START_TEST(a_misspelt_name_is_the_callers_mistake)
{
    assay_session *session = assay_new("a test");
    assay_register(session, "softmax", "typo", NULL, misread, NULL);
    ck_assert_int_eq(assay_check(session), ASSAY_BAD_USAGE);
    ASSERT_CONTAINS(assay_report(session), "did you mean 'cols'?");
    assay_free(session);
}

START_TEST(one_case_goes_into_json_and_junit)
{
    assay_session *session = assay_new("a test");
    assay_register(session, "gemv_q4_0", "loop", NULL, gemv, &(habits){0});
    assay_set(session, "case", "gemv_q4_0:m=3:k=64:grid:7");
    assay_set(session, "json", test_scratch("out.json"));
    assay_set(session, "junit", test_scratch("out.xml"));
    ck_assert_int_eq(assay_check(session), ASSAY_HELD);
    assay_free(session);
    ASSERT_CONTAINS(test_read("out.json"), "\"pass\": 1,");
    ASSERT_CONTAINS(test_read("out.xml"), "name=\"gemv_q4_0:m=3:k=64:grid:7\"");
    ASSERT_EXIT(test_shell("assay report out.json -o out.html"), 0);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_callback_is_judged_by_what_it_declares, 0, G_N_ELEMENTS(engines));
    tcase_add_test(tests, an_op_and_a_kernel_are_chosen_and_a_callback_may_waive_an_edge);
    tcase_add_test(tests, a_misspelt_name_is_the_callers_mistake);
    tcase_add_test(tests, one_case_goes_into_json_and_junit);
}
