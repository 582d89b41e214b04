/* Manifests that worked with the release still pass their check. */
#include "stored.h"

static json_t *passing_results(const char *manifest, const char *device)
{
    ASSERT_EXIT(test_shell("assay check --kernel %s --device %s --cases 2 --json checked.json", manifest, device), 0);
    json_t *document = present_json("checked.json");
    json_int_t passes = json_integer_value(json_object_get(json_object_get(document, "summary"), "pass"));
    ck_assert_msg(passes == 2, "%s on %s: %s", manifest, device, test_read("checked.json"));
    return document;
}

/* These bring all their sources, so their hashes owe nothing to assay's own files. */
static const struct {
    const char *manifest, *device;
} self_contained[] = {
    {"own/split.ini", "vulkan"},
    {"own/split.ini", "gles"},
    {"own/split.ini", "webgpu"},
    {"own/spirv.ini", "vulkan"},
    {"own/uniforms.ini", "gles"},
    {"own/whole.ini", "opencl"},
    {"written/new-glsl/softmax.ini", "vulkan"},
    {"written/new-opencl/softmax.ini", "opencl"},
    {"written/new-wgsl/softmax.ini", "webgpu"},
    {"written/new-glsl-includes/cosine.ini", "vulkan"},
    {"written/new-opencl-includes/cosine.ini", "opencl"},
};

START_TEST(a_self_contained_kernel_passes_and_keeps_its_hash)
{
    const char *manifest = self_contained[_i].manifest;
    if (g_str_equal(self_contained[_i].device, "webgpu"))
        test_api(TEST_APIS - 1);
    stored_copy();
    json_t *result = stored_first(passing_results(manifest, self_contained[_i].device), "results");
    const char *hash = stored_text(result, "kernel_hash");
    ck_assert_msg(strstr(test_read("written/hashes.json"), hash), "%s has the new hash %s", manifest, hash);
}

/* These include files of kernels/common, and bring none of them. */
static const struct {
    const char *manifest, *device;
} including[] = {
    {"gemv/portable.ini", "vulkan"},    {"gemv/portable.ini", "gles"},         {"gemv/portable.ini", "webgpu"},
    {"gemv/portable_cl.ini", "opencl"}, {"moe_route/portable.ini", "vulkan"},  {"moe_route/portable_cl.ini", "opencl"},
    {"convert/portable.ini", "vulkan"}, {"convert/portable_cl.ini", "opencl"}, {"softmax/online.ini", "vulkan"},
    {"decode_gemv/dot8.ini", "vulkan"},
};

START_TEST(a_kernel_that_includes_assays_files_passes)
{
    if (g_str_equal(including[_i].device, "webgpu"))
        test_api(TEST_APIS - 1);
    if (g_str_has_suffix(including[_i].manifest, "dot8.ini"))
        test_require_recent_shaderc();
    stored_copy();
    g_autofree char *manifest = g_build_filename("written/common", including[_i].manifest, NULL);
    passing_results(manifest, including[_i].device);
}

START_TEST(a_kernel_that_includes_assays_cooperative_matrices_passes)
{
    test_require_recent_shaderc();
    test_use_recent_lavapipe();
    stored_copy();
    passing_results("written/common/attention/matrix.ini", "vulkan");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_self_contained_kernel_passes_and_keeps_its_hash, 0, G_N_ELEMENTS(self_contained));
    tcase_add_loop_test(tests, a_kernel_that_includes_assays_files_passes, 0, G_N_ELEMENTS(including));
    tcase_add_test(tests, a_kernel_that_includes_assays_cooperative_matrices_passes);
}
