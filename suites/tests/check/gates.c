/* Each gate fails a kernel that is broken on purpose, and where it can, one that the other gates let through. */
#include "faulty.h"

static const struct {
    const char *fault, *id, *status, *gate, *message;
} faults[] = {
    {"OVERRUN", "m=5:k=8:uniform", "wrong", "integrity", "4 bytes past the end of y"},
    {"UNWRITTEN_TAIL", "m=67:k=8:uniform", "wrong", "integrity", "3 of 67 elements of y were never written"},
    {"CHANGED_INPUT", "m=1:k=8:uniform", "wrong", "integrity", "changed its input x"},
    {"STALE_READ", "m=5:k=8:uniform", "wrong", "integrity", "a second run gave other bits"},
    {"ADDS_TO_OUTPUT", "m=5:k=8:uniform", "wrong", "integrity", "never written"},
    {"SLIGHTLY_OFF", "m=5:k=8:uniform", "wrong", "bound", "past their bound"},
    {"DROPPED_TERM", "m=3:k=16384:grid", "wrong", "exact", "a term is dropped"},
    {"HALF_ACTIVATIONS", "m=64:k=4096:uniform", "imprecise", "noise", "narrower type"},
};

START_TEST(a_fault_fails_its_gate)
{
    write_faulty_glsl(faults[_i].fault, "");
    g_autoptr(json_t) document =
        check_json(1, "--kernel k.ini --device vulkan --no-shrink --case gemv:%s:1", faults[_i].id);
    const json_t *result = result_with(document, "status", faults[_i].status);
    ck_assert_str_eq(json_text(result, "gate"), faults[_i].gate);
    ASSERT_CONTAINS(json_text(result, "message"), faults[_i].message);
    ck_assert(json_is_false(json_object_get(result, "flaky")));
}

/* A kernel's whole plain check, for the unbroken kernel and for what a manifest may declare. */
static const char *const fair[][2] = {
    {"NONE", ""},
    {"HALF_ACTIVATIONS", "rounds = x:tf32"},
    {"ADDS_TO_OUTPUT", "zeroed = y"},
};

START_TEST(a_kernel_that_keeps_its_word_passes)
{
    write_faulty_glsl(fair[_i][0], fair[_i][1]);
    g_autoptr(json_t) document = check_json(0, "--kernel k.ini --device vulkan");
    ck_assert_uint_ge(summary_of(document, "pass"), 60);
}

START_TEST(the_fixed_list_alone_finds_the_subtle_faults)
{
    write_faulty_glsl(_i ? "HALF_ACTIVATIONS" : "DROPPED_TERM", "");
    test_write("fixed.ini", "[fixed]\nfixed = true\n");
    g_autoptr(json_t) document = check_json(1, "--kernel k.ini --device vulkan --suite fixed.ini --no-shrink");
    result_with(document, "gate", _i ? "noise" : "exact");
}

START_TEST(a_declared_rounding_excuses_no_dropped_term)
{
    write_faulty_glsl("DROPPED_TERM", "rounds = x:f16, w:f16");
    g_autoptr(json_t) document =
        check_json(1, "--kernel k.ini --device vulkan --no-shrink --case gemv:m=3:k=16384:grid:1");
    ck_assert_str_eq(json_text(result_with(document, "gate", "exact"), "rounds"), "w:f16, x:f16");
}

START_TEST(a_nondeterministic_kernel_has_each_run_judged)
{
    write_faulty_glsl("STALE_READ", "deterministic = false");
    g_autoptr(json_t) document =
        check_json(1, "--kernel k.ini --device vulkan --no-shrink --case gemv:m=5:k=8:uniform:1");
    result_with(document, "gate", "bound");
}

START_TEST(a_case_that_proves_nothing_is_no_pass)
{
    /* This value lies outside the normal range of an f16. */
    ASSERT_EXIT(test_shell("assay new negate -o . && sed '/^op *=/a rounds = x:f16' negate.ini >k.ini"), 0);
    g_autoptr(json_t) document = check_json(3, "--kernel k.ini --device vulkan --case negate:rows=1:cols=1:octaves:1");
    ASSERT_CONTAINS(json_text(result_with(document, "status", "skip"), "message"), "proves nothing");
}

START_TEST(the_loop_limit_is_not_the_kernels_fault)
{
    write_faulty_glsl("NONE", "");
    g_autoptr(json_t) document =
        check_json(3, "--kernel k.ini --device vulkan:llvmpipe --case gemv:m=2:k=70000:grid:1");
    ASSERT_CONTAINS(json_text(result_with(document, "status", "skip"), "message"), "loop limit");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_fails_its_gate, 0, G_N_ELEMENTS(faults));
    tcase_add_loop_test(tests, a_kernel_that_keeps_its_word_passes, 0, G_N_ELEMENTS(fair));
    tcase_add_loop_test(tests, the_fixed_list_alone_finds_the_subtle_faults, 0, 2);
    tcase_add_test(tests, a_declared_rounding_excuses_no_dropped_term);
    tcase_add_test(tests, a_nondeterministic_kernel_has_each_run_judged);
    tcase_add_test(tests, a_case_that_proves_nothing_is_no_pass);
    tcase_add_test(tests, the_loop_limit_is_not_the_kernels_fault);
}
