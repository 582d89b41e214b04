/* The kernels on split weights: the cases that a check of all kernels spares a software device, and a model's use. */
#include "check/cases.h"
#include "judge/kernel_subject.h"
#include "toy.h"

static const struct {
    const char *kernel, *id;
} cases[] = {
    {"floats", "gemv:m=65:k=768:type=q4_k:grid:1"},
    {"floats", "gemv:m=65:k=96:type=mxfp4:extremes:1"},
    {"floats", "gemv:m=65:k=384:type=fp8_f32:extremes:1"},
    {"floats", "gemv:m=9:k=16384:type=q5_0:grid:1"},
    {"floats", "decode_swiglu:k=608:m=67:gate_type=f16:up_type=bf16:gelu=1:uniform:1"},
    {"floats", "decode_projections:k=608:q_rows=35:kv_rows=9:wq_type=bf16:wk_type=f32:wv_type=f16:biased=1:sparse:1"},
    /* Several tiles, for each of several pairs. */
    {"floats:GROUPS=32:SUBGROUPS=8", "decode_gemv:k=8224:m=601:normed=1:accumulate=1:type=f16:sparse:1"},
    {"split", "gemm:m=33:k=768:type=q6_k:n_tokens=9:grid:1"},
    {"split", "moe_gemv:m=9:k=768:n_experts=3:n_used=2:n_tokens=2:type=q3_k:grid:1"},
};

START_TEST(a_kernel_that_is_checked_briefly_passes_its_harder_cases)
{
    test_output run =
        test_shell("assay check -d vulkan --strict --kernel %s --case %s", cases[_i].kernel, cases[_i].id);
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.out, "1 passed, 0 failed, 0 skipped");
}

static size_t count_cases(dev_kind kind, bool names_kernels)
{
    dev_info info = toy_device(DEV_VULKAN);
    info.kind = kind;
    g_autoptr(GPtrArray) found = kernel_find("floats", op_find("gemv", NULL), NULL);
    g_autoptr(check_suite) suite = check_suite_load("smoke", NULL);
    g_autoptr(plan_job) job = job_new();
    job_add_subject(job, subject_of_kernel(found->pdata[0], &info));
    cases_choose(&(case_choice){.suite = suite, .names_kernels = names_kernels}, (check_group *)suite->groups->data,
                 job);
    return job_count(job);
}

START_TEST(it_gets_all_its_cases_on_a_gpu_or_by_name)
{
    ck_assert_uint_eq(count_cases(DEV_SOFTWARE, false), 2);
    ck_assert_uint_gt(count_cases(DEV_SOFTWARE, true), 40);
    ck_assert_uint_gt(count_cases(DEV_DISCRETE, false), 40);
}

/* The output matrix takes 17 MB, and a weight goes to the device 16 MiB at a time. */
START_TEST(a_large_weight_is_split_as_a_whole)
{
    enum { VOCAB = 166667 };
    dev_info info = toy_as_gpu(toy_device(DEV_VULKAN));
    const model_file *model = toy_model((toy_config){96, 96, 1, 3, 3, 32, VOCAB, 4, 0.01F, 100, 32}, false);
    g_auto(toy_rig) oracle = toy_open(model, NULL, (model_options){REF_Q8_0});
    g_auto(toy_rig) device = toy_open(model, &info, (model_options){REF_Q8_0});
    g_autofree float *want = g_new(float, VOCAB), *got = g_new(float, VOCAB);
    const model_request request = {(const int32_t[]){5}, 1, 0, MODEL_LOGITS};
    g_autoptr(GError) error = NULL;
    REQUIRE(model_session_eval(oracle.session, &request, want, &error), error);
    REQUIRE(model_session_eval(device.session, &request, got, &error), error);
    ck_assert_double_lt(toy_distance(got, want, VOCAB), 1e-5);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_kernel_that_is_checked_briefly_passes_its_harder_cases, 0, G_N_ELEMENTS(cases));
    tcase_add_test(tests, it_gets_all_its_cases_on_a_gpu_or_by_name);
    tcase_add_test(tests, a_large_weight_is_split_as_a_whole);
}
