/* ggml's shaders, unchanged, through suites/engines/ggml/run. */
#include "device/device.h"
#include "support.h"

static const char *ggml_tree(void)
{
    test_output found = test_shell("'%s'", test_source("suites/llama-cpp-sources"));
    if (found.status)
        test_skip("the source archive of llama-cpp-python cannot be had");
    return g_strchomp((char *)found.out);
}

static test_output run(const char *arguments)
{
    return test_shell("ASSAY=assay '%s' %s", test_source("suites/engines/ggml/run"), arguments);
}

START_TEST(the_sample_holds_to_its_baselines)
{
    ggml_tree();
    ASSERT_EXIT(run("--sample"), 0);
}

START_TEST(a_fault_in_another_tree_is_caught)
{
    test_api(DEV_WEBGPU);
    ASSERT_EXIT(test_shell("mkdir -p tree/ggml/src && cp -r '%s/ggml/src/ggml-webgpu' tree/ggml/src && "
                           "sed -i 's/+ params.eps//' tree/ggml/src/ggml-webgpu/wgsl-shaders/rms_norm_mul.wgsl",
                           ggml_tree()),
                0);
    test_output checked = run("--root tree wgsl/rms_norm_mul -- --no-shrink");
    ASSERT_EXIT(checked, 1);
    ASSERT_CONTAINS(checked.out, "WRONG  rms_norm:");
    ASSERT_CONTAINS(checked.out, "FAIL wgsl/rms_norm_mul");
}

START_TEST(bad_usage_is_refused)
{
    ASSERT_EXIT(run("--root nowhere"), 2);
    ASSERT_EXIT(run("wgsl/none"), 2);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_sample_holds_to_its_baselines);
    tcase_add_test(tests, a_fault_in_another_tree_is_caught);
    tcase_add_test(tests, bad_usage_is_refused);
}
