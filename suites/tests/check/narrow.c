/* Kernels that declare narrow sums: sound ones pass with their cases judged, and faults do not hide behind them. */
#include <string.h>

#include "faulty.h"

/* Copies a kernel of suites/faults/narrow to k.ini. `edit` is for sed, and applies to the manifest and the sources. */
static void write_kernel(const char *name, const char *defines, const char *edit)
{
    const char *folder = test_source("suites/faults/narrow");
    ASSERT_EXIT(test_shell("cp %s/*.comp %s/*.glsl . && cp %s/%s.ini k.ini && echo 'defines = %s' >>k.ini && "
                           "sed -i '%s' k.ini *.comp *.glsl",
                           folder, folder, folder, name, defines, edit),
                0);
}

static const struct {
    const char *name, *longest;
} kernels[] = {
    {"gemv", "m=64,k=16384"},
    {"gemm", "m=17,k=16384,n_tokens=4"},
    {"norm", "rows=2,cols=4096"},
    {"softmax", "rows=5,cols=4099"},
    {"attention", "n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=8,n_kv=2053"},
};

static void assert_all_pass(const char *arguments)
{
    g_autoptr(json_t) document = check_json(0, "--kernel k.ini --device vulkan %s", arguments);
    ck_assert_uint_ge(summary_of(document, "pass"), 6);
    ck_assert_uint_eq(summary_of(document, "skip"), 0);
}

START_TEST(sound_f16_sums_are_judged_at_any_length)
{
    write_kernel(kernels[_i].name, "TO_NEAREST", "");
    g_autofree char *longest = g_strdup_printf("--shape %s --cases 6", kernels[_i].longest);
    assert_all_pass(longest);
}

START_TEST(sums_that_truncate_pass)
{
    bool bf16 = _i % 2;
    write_kernel(kernels[_i / 2].name, bf16 ? "TOWARD_ZERO, SUM_TYPE=TYPE_BF16" : "TOWARD_ZERO",
                 bf16 ? "s/sum:f16/sum:bf16/" : "");
    static const char *const shapes[] = {"m=65,k=768,type=q4_k", "m=9,k=300,n_tokens=3", "rows=5,cols=257",
                                         "rows=9,cols=257", "n_tokens=5,n_heads=6,n_kv_heads=2,head_dim=20,n_kv=67"};
    g_autofree char *arguments = g_strdup_printf("--shape %s", shapes[_i / 2]);
    assert_all_pass(arguments);
}

START_TEST(flash_attention_has_nine_cases_in_ten_judged)
{
    write_kernel("flash", _i ? "TOWARD_ZERO" : "TO_NEAREST", "");
    g_autoptr(json_t) document = check_json(0, "--kernel k.ini --device vulkan --cases 20 --seed %d", _i);
    ck_assert_uint_ge(summary_of(document, "pass"), 18);
}

/* The window is shorter than the batch in the first, so that no key is seen by all tokens. */
static const char *const sliding_shapes[] = {
    "n_tokens=9,n_heads=2,n_kv_heads=1,head_dim=8,n_kv=11,window=4,soft_cap=0,with_sinks=1,v_head_dim=5",
    "n_tokens=2,n_heads=4,n_kv_heads=2,head_dim=8,n_kv=1201,window=1031,soft_cap=30,with_sinks=1,v_head_dim=12",
};

START_TEST(windows_caps_and_sinks_are_judged)
{
    write_kernel("sliding", _i % 2 ? "TOWARD_ZERO" : "TO_NEAREST", "");
    g_autofree char *arguments = g_strdup_printf("--shape %s", sliding_shapes[_i / 2]);
    assert_all_pass(arguments);
}

/* The manifest's variables are those of the built-in kernel, whose f32 is sound under any declaration. */
static const char *const others[][3] = {
    {"cosine", "sum:bf16", "rows=5,cols=257"},
    {"moe_combine", "sum:f16, out:f16", "hidden=67,n_used=2,n_tokens=3,accumulate=1"},
    {"moe_gemv", "sum:f16", "m=9,k=96,n_experts=4,n_used=2,n_tokens=3,type=q4_0"},
    {"gemv_i8", "sum:f16", "m=33,k=4096"},
    {"gemv_q4_0", "x:q8, sum:f16", "m=64,k=1056"},
    {"gemv_q4_0", "x:q8", "m=64,k=4096"},
    {"gemv", "w:bf16, x:f16", "m=64,k=1056"},
};

START_TEST(every_op_that_sums_is_judged)
{
    const char *op = others[_i][0];
    ASSERT_EXIT(test_shell("assay new %s -o . && sed '/^op *=/a rounds = %s' %s.ini >k.ini", op, others[_i][1], op), 0);
    g_autoptr(json_t) document = check_json(0, "--kernel k.ini --device vulkan --shape %s", others[_i][2]);
    ck_assert_uint_eq(summary_of(document, "skip"), 0);
}

static const char DROPS_A_TERM[] = "s/sum = rounded(sum + rounded(weight/if (c != 5000u) &/";

static const struct {
    const char *edit, *id, *message;
} faults[] = {
    {DROPS_A_TERM, "m=3:k=8192:type=q4_0:grid", "few terms are not 0"},
    {"s/return value_of(SUM_TYPE.*/return value_of(TYPE_BF16, bits_of(TYPE_BF16, a));/", "m=64:k=16384:grid",
     "all the bits"},
    /* Only weights of any bits have a top bit in their nibbles. */
    {"s/uint c = i \\* RUN + j;/& run.q \\&= 0x07070707u;/", "m=64:k=4096:type=q4_k:grid", "few terms are not 0"},
};

START_TEST(a_fault_shows_in_a_long_sum)
{
    write_kernel("gemv", "TO_NEAREST", faults[_i].edit);
    g_autoptr(json_t) document =
        check_json(1, "--kernel k.ini --device vulkan --no-shrink --case gemv:%s:1", faults[_i].id);
    ASSERT_CONTAINS(json_text(result_with(document, "status", "wrong"), "message"), faults[_i].message);
}

START_TEST(scores_keep_their_declared_bits)
{
    g_autofree char *edit = g_strdup_printf(
        "s/sum:f16/score:f16, &/; s/= score \\* p.scale/= rounded(value_of(%s, bits_of(%s, score)) * p.scale)/",
        _i ? "TYPE_BF16" : "TYPE_F16", _i ? "TYPE_BF16" : "TYPE_F16");
    write_kernel("attention", "TO_NEAREST", edit);
    ASSERT_EXIT(test_shell("assay check --kernel k.ini -d vulkan --no-shrink --shape "
                           "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=128,n_kv=40"),
                _i);
}

START_TEST(the_repro_of_an_extra_launch_replays)
{
    write_kernel("gemv", "TO_NEAREST", DROPS_A_TERM);
    ASSERT_EXIT(test_shell("assay check --kernel k.ini -d vulkan --no-shrink --case gemv:m=3:k=8192:grid:1 --repro r"),
                1);
    ASSERT_EXIT(test_shell("assay check --replay r -d vulkan"), 1);
    ASSERT_EXIT(test_shell("grep -rl 5000u r/kernel | xargs sed -i s/5000u/9000u/ && assay check --replay r -d vulkan"),
                0);
}

START_TEST(a_launch_that_the_driver_cuts_short_is_no_pass)
{
    write_faulty_glsl("NONE", "rounds = sum:f16");
    g_autoptr(json_t) document = check_json(3, "--kernel k.ini -d vulkan:llvmpipe --case gemv:m=2:k=70000:grid:1");
    ASSERT_CONTAINS(json_text(result_with(document, "status", "skip"), "message"), "loop limit");
}

START_TEST(the_noise_gate_stays_on)
{
    write_faulty_glsl("HALF_ACTIVATIONS", "rounds = sum:truncated");
    g_autoptr(json_t) document = check_json(1, "--kernel k.ini -d vulkan --no-shrink --case gemv:m=64:k=512:uniform:1");
    ck_assert_str_eq(json_text(result_with(document, "status", "imprecise"), "gate"), "noise");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, sound_f16_sums_are_judged_at_any_length, 0, G_N_ELEMENTS(kernels));
    tcase_add_loop_test(tests, sums_that_truncate_pass, 0, 2 * G_N_ELEMENTS(kernels));
    tcase_add_loop_test(tests, flash_attention_has_nine_cases_in_ten_judged, 0, 2);
    tcase_add_loop_test(tests, windows_caps_and_sinks_are_judged, 0, 2 * G_N_ELEMENTS(sliding_shapes));
    tcase_add_loop_test(tests, every_op_that_sums_is_judged, 0, G_N_ELEMENTS(others));
    tcase_add_loop_test(tests, a_fault_shows_in_a_long_sum, 0, G_N_ELEMENTS(faults));
    tcase_add_loop_test(tests, scores_keep_their_declared_bits, 0, 2);
    tcase_add_test(tests, the_repro_of_an_extra_launch_replays);
    tcase_add_test(tests, a_launch_that_the_driver_cuts_short_is_no_pass);
    tcase_add_test(tests, the_noise_gate_stays_on);
}
