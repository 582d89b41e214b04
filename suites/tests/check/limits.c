/* --limits, and devices that offer less than the software drivers do. */
#include "device/restriction.h"
#include "faulty.h"
#include "kernel/kernel.h"

/* Qwen3.5 has the ops that bind the most buffers. */
static const struct {
    const char *name, *model;
} profiles[] = {
    {.name = "minimum", .model = "synth:tiny-qwen3.5:q4_0"},
    {.name = "adreno", .model = "synth:tiny:q4_0"},
    {.name = "mali", .model = "synth:tiny:q8_0"},
};

static bool op_passed(const result_document *document, const char *op)
{
    for (guint i = 0; i < document->results->len; i++) {
        const test_result *r = document->results->pdata[i];
        if (g_str_equal(r->op, op) && r->status == STATUS_PASS)
            return true;
    }
    return false;
}

/* A fused op may have only kernels that need features, and a model then runs its steps. */
static bool must_pass(const op_def *op, const dev_info *device)
{
    const GPtrArray *kernels = kernel_builtins(op);
    for (guint i = 0; i < kernels->len; i++) {
        const kernel *k = kernels->pdata[i];
        if (kernel_speaks(k, DEV_VULKAN) && !(k->features & (~device->features | DEV_INTEGER_DOT)))
            return true;
    }
    return false;
}

START_TEST(every_op_passes_under_a_profile)
{
    ck_assert_str_eq(limit_profiles[_i].name, profiles[_i].name);
    ck_assert_ptr_null(limit_profiles[G_N_ELEMENTS(profiles)].name);
    test_output output = test_shell("assay check --device vulkan --limits %s --suite smoke %s --json out.json",
                                    profiles[_i].name, test_has_time() ? "" : "--cases 1");
    g_autoptr(GError) error = NULL;
    g_autoptr(result_document) document = document_read(test_scratch("out.json"), &error);
    REQUIRE(document, error);
    /* A kernel's only case may prove nothing, which gives 3. Its op then gets more. */
    ASSERT_EXIT(output, document->gaps ? 3 : 0);
    for (const op_def *const *op = op_all(); *op; op++)
        if (must_pass(*op, &document_device_at(document, 0)->info) && !op_passed(document, (*op)->name))
            json_decref(check_json(0, "--device vulkan --limits %s --cases 6 --op %s", profiles[_i].name, (*op)->name));
}

START_TEST(a_model_gives_the_oracles_text_under_a_profile)
{
    const char *run = "assay run -t 0 -n 12 -i 'a prompt' --no-check";
    test_output oracle = test_shell("%s %s --device cpu", run, profiles[_i].model);
    test_output device = test_shell("%s %s --device vulkan --limits %s", run, profiles[_i].model, profiles[_i].name);
    ASSERT_EXIT(oracle, 0);
    ASSERT_EXIT(device, 0);
    ck_assert_str_eq(device.out, oracle.out);
}

START_TEST(gathered_inputs_are_valid_and_clean)
{
    g_setenv("ASSAY_VALIDATE", "1", true);
    g_autoptr(json_t) document =
        check_json(0, "--device vulkan --limits bindings=4 --op delta_gates --cases 6 --sanitize");
    ck_assert_uint_ge(summary_of(document, "pass"), 6);
}

/* The repro of a portable kernel is such a native one. */
START_TEST(a_native_kernel_gathers_only_if_its_manifest_allows)
{
    ASSERT_EXIT(test_shell("assay new delta_gates -o own"), 0);
    const char *check = "assay check --device vulkan --limits minimum --kernel own/delta_gates.ini --cases 2";
    ASSERT_EXIT(test_shell("%s", check), 0);
    test_output output = test_shell("sed -i /may_gather/d own/delta_gates.ini && %s --json -", check);
    ASSERT_EXIT(output, 3);
    ASSERT_CONTAINS(output.out, "it binds 6 buffers and the device allows 4");
}

static void write_negation(const char *head, const char *statement)
{
    g_autofree char *source =
        g_strdup_printf("#version 450\n%s\nlayout(local_size_x = 256) in;\n"
                        "layout(binding = 0) readonly buffer X { float x[]; };\n"
                        "layout(binding = 1) buffer Y { float y[]; };\n"
                        "layout(push_constant) uniform P { uint n, unused; };\nshared float held[1024];\n"
                        "void main() {\nuint i = gl_GlobalInvocationID.x, own = gl_LocalInvocationID.x;\n"
                        "if (i >= n) return;\nheld[own] = x[i];\n%s\ny[i] = -held[own];\n}\n",
                        head, statement);
    test_write("k.comp", source);
    test_write("k.ini", "[kernel]\nop = negate\nsource = k.comp\nbindings = x, y\nparams = rows * cols, 0\n"
                        "groups = cdiv(rows * cols, 256)\n");
}

#define NEGATION "--device vulkan --kernel k.ini --no-sanitize --case negate:rows=1:cols=600:uniform:1"

static const struct {
    const char *limits, *reason;
} skips[] = {
    {"local_total=255", "past the device's 255 invocations"},
    {"local_x=128", "256 along x is past the device's 128"},
    {"shared_bytes=2K", "4.0 KiB of workgroup memory and the device has 2.0 KiB"},
    {"push_bytes=4", "push constants hold 4 bytes, not 8"},
    {"bindings=1", "it binds 2 buffers and the device allows 1"},
    {"groups=2", "3 workgroups along x"},
    {"subgroups=no", "the device lacks subgroups"},
};

START_TEST(a_users_kernel_that_does_not_fit_is_skipped)
{
    write_negation("#extension GL_KHR_shader_subgroup_basic : require",
                   "subgroupBarrier();\nif (gl_SubgroupSize == 0) return;");
    g_autoptr(json_t) document = check_json(3, NEGATION " --limits %s", skips[_i].limits);
    ASSERT_CONTAINS(json_text(result_with(document, "status", "skip"), "message"), skips[_i].reason);
}

START_TEST(a_matrix_that_the_driver_lacks_is_a_skip)
{
    test_require_recent_shaderc();
    test_use_recent_lavapipe();
    write_negation("#extension GL_KHR_cooperative_matrix : require\n#extension GL_KHR_memory_scope_semantics : require",
                   "coopmat<float, gl_ScopeSubgroup, 16, 48, gl_MatrixUseAccumulator> sums;\nheld[own] += sums[0];");
    g_autoptr(json_t) document = check_json(3, NEGATION);
    ASSERT_CONTAINS(json_text(result_with(document, "status", "skip"), "message"), "no cooperative matrix of 16 x 48");
}

/* The kernel is wrong only where it is not told of the habit. */
START_TEST(a_failures_replay_line_has_the_limits_and_needs_no_file)
{
    write_negation("", "#ifndef ASSAY_PROBED_ROUND_TO_NEAREST\nheld[own] += 1;\n#endif");
    json_decref(check_json(0, NEGATION));
    test_write("phone.ini", "[limits]\nround_to_nearest = no\nprofile = mali\nshared_bytes = 8 KiB\n");
    g_autoptr(json_t) document = check_json(1, NEGATION " --no-shrink --repro saved --limits phone.ini,bindings=8");
    const json_t *device = json_array_get(json_object_get(document, "devices"), 0);
    ck_assert_str_eq(json_text(device, "restriction"), "mali,shared_bytes=8192,bindings=8,round_to_nearest=no");
    ck_assert(json_number(json_object_get(device, "limits"), "shared_bytes") == 8192);
    ASSERT_EXIT(test_shell("rm phone.ini && %s", json_text(result_with(document, "status", "wrong"), "replay")), 1);
    g_autoptr(json_t) saved = read_document("saved/case.json");
    ASSERT_EXIT(test_shell("cd saved && %s", json_text(result_with(saved, "status", "wrong"), "replay")), 1);
}

START_TEST(each_restriction_has_a_tuning_of_its_own)
{
    g_setenv("XDG_CACHE_HOME", test_scratch("cache"), true);
    const char *tune = "assay tune --device vulkan --op rope --kernel wide --time 0.01 "
                       "--shape n_tokens=1,n_heads=1,head_dim=8";
    ASSERT_EXIT(test_shell("%s --limits minimum", tune), 0);
    ASSERT_CONTAINS(test_shell("cat cache/assay/tuning/*").out, "--limits minimum");
}

START_TEST(the_embedded_profile_has_wider_bounds_and_its_own_halves)
{
    const char *cases = "--device opencl --kernel portable_cl --case probe:function=divide:n=4096:probe:1";
    g_autoptr(json_t) full = check_json(0, "%s", cases), embedded = check_json(0, "%s --limits embedded=yes", cases);
    double used = json_number(result_with(full, "status", "pass"), "bound_used");
    ck_assert_double_eq_tol(json_number(result_with(embedded, "status", "pass"), "bound_used"), used * 2.5 / 3, 0.005);
    json_decref(check_json(0, "--device opencl --limits embedded=yes --op convert,gemv_q4_0 --cases 24"));
}

START_TEST(a_portability_driver_is_listed)
{
    test_use_recent_lavapipe();
    g_autofree char *folder = g_path_get_dirname(g_getenv("VK_DRIVER_FILES"));
    g_autofree char *library = g_build_filename(folder, "../../../lib/libvulkan_lvp.so", NULL);
    g_autofree char *icd = g_strdup_printf("{\"file_format_version\": \"1.0.1\", \"ICD\": {\"library_path\": \"%s\", "
                                           "\"api_version\": \"1.3.0\", \"is_portability_driver\": true}}",
                                           library);
    test_output output = test_shell("VK_DRIVER_FILES=%s assay devices --device vulkan", test_write("icd.json", icd));
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(output.out, "habits    f16_subnormals");
}

START_TEST(habits_are_unknown_if_their_probe_does_not_compile)
{
    test_write("lib/libshaderc.so.1", "");
    test_write("lib/libshaderc_shared.so.1", "");
    test_write("bin/glslc", "#!/bin/sh\necho out of order >&2\nexit 1\n");
    test_output output = test_shell("chmod +x bin/*; PATH=$PWD/bin:$PATH ASSAY_EXTRAS=$PWD LD_LIBRARY_PATH=$PWD/lib "
                                    "assay devices --device vulkan");
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(output.out, "habits    unknown: out of order");
}

static const struct {
    const char *arguments;
    int status;
    const char *message;
} said[] = {
    {"adreno", 0, "vulkan:0 does not emulate subgroup_size=128: its subgroups have"},
    {"shared_bytes=1G", 0, "shared_bytes=1073741824: it has less than that itself"},
    {"embedded=yes", 0, "its API has no such thing"},
    {"subgroup_size=128", 3, "cannot emulate subgroup_size=128"},
    {"matrix=8x16x16", 3, "cannot emulate matrix=8x16x16"},
    {"minimun", 2, "unknown profile 'minimun'"},
    {"shared_byte=1", 2, "shared_bytes"},
    {"shared_bytes", 2, "shared_bytes needs a value"},
    {"shared_bytes=16X", 2, "a size such as"},
    {"memory_bytes=99999999999G", 2, "memory_bytes"},
    {"binding_bytes=1K", 2, "at least 1.0 MiB"},
    {"local_total=0", 2, "local_total"},
    {"subgroup_size=24", 2, "a power of two"},
    {"f16=maybe", 2, "f16"},
    {"minimum,", 2, "an item is empty"},
    {"''", 2, "an item is empty"},
    {"none.ini", 2, "none.ini"},
    {"bad.ini", 2, "bad.ini:3: unknown limit 'colour'"},
    {"minimum --device cpu", 2, "--limits needs a device"},
};

START_TEST(what_cannot_be_done_is_said)
{
    test_write("bad.ini", "[limits]\nf16 = no\ncolour = red\n");
    test_output output = test_shell("assay devices --json - --device vulkan --limits %s", said[_i].arguments);
    ASSERT_EXIT(output, said[_i].status);
    ASSERT_CONTAINS(output.err, said[_i].message);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, every_op_passes_under_a_profile, 0, G_N_ELEMENTS(profiles));
    tcase_add_loop_test(tests, a_model_gives_the_oracles_text_under_a_profile, 0, G_N_ELEMENTS(profiles));
    tcase_add_test(tests, gathered_inputs_are_valid_and_clean);
    tcase_add_test(tests, a_native_kernel_gathers_only_if_its_manifest_allows);
    tcase_add_loop_test(tests, a_users_kernel_that_does_not_fit_is_skipped, 0, G_N_ELEMENTS(skips));
    tcase_add_test(tests, a_matrix_that_the_driver_lacks_is_a_skip);
    tcase_add_test(tests, a_failures_replay_line_has_the_limits_and_needs_no_file);
    tcase_add_test(tests, each_restriction_has_a_tuning_of_its_own);
    tcase_add_test(tests, the_embedded_profile_has_wider_bounds_and_its_own_halves);
    tcase_add_test(tests, a_portability_driver_is_listed);
    tcase_add_test(tests, habits_are_unknown_if_their_probe_does_not_compile);
    tcase_add_loop_test(tests, what_cannot_be_done_is_said, 0, G_N_ELEMENTS(said));
}
