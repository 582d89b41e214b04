/* A skip is no failure to `assay check`, so these tests fail when a built-in kernel starts or stops skipping. */
#include <jansson.h>

#include "support.h"

/* The columns of suites/expected-skips.txt. A pattern is matched against "DRIVER, VERSION". */
static const struct driver {
    const char *column, *api, *pattern;
    bool from_extras;
} drivers[] = {
    {.column = "lavapipe-22.3", .api = "vulkan", .pattern = "llvmpipe, Mesa 22.3.*"},
    {.column = "lavapipe-26.2", .api = "vulkan", .pattern = "llvmpipe, Mesa 26.2.*", .from_extras = true},
    {.column = "gles-22.3", .api = "gles", .pattern = "Mesa/X.org, OpenGL ES 3.2 Mesa 22.3.*"},
    {.column = "wgpu-22.3", .api = "webgpu", .pattern = "wgpu on llvmpipe, Mesa 22.3.*"},
    {.column = "pocl-3.1", .api = "opencl", .pattern = "Portable Computing Language, 3.1*"},
};

enum { GLSL_DRIVERS = 4 }; /* the first ones */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* The array under `key` in the JSON that a command printed. */
static json_t *array_from(test_output output, const char *key)
{
    g_autoptr(json_t) document = json_loads(output.out, 0, NULL);
    ck_assert_msg(document, "%.2000s", output.err);
    return json_incref(json_object_get(document, key));
}

/* The id of the device that has this driver. Without one the test is skipped. */
static char *find_device(const struct driver *driver)
{
    if (driver->from_extras)
        test_use_recent_lavapipe();
    if (g_str_equal(driver->api, "webgpu"))
        test_api(TEST_APIS - 1);
    g_autoptr(json_t) devices = array_from(test_shell("assay devices --device %s --json -", driver->api), "devices");
    g_autoptr(GString) others = g_string_new(NULL);
    size_t index = 0;
    json_t *device = NULL;
    json_array_foreach(devices, index, device) {
        g_autofree char *name = g_strjoin(", ", text_of(device, "driver"), text_of(device, "driver_version"), NULL);
        if (g_pattern_match_simple(driver->pattern, name) && g_str_equal(text_of(device, "kind"), "software"))
            return g_strdup(text_of(device, "id"));
        g_string_append_printf(others, " '%s'", name);
    }
    test_skip("there is no %s here, and no list of expected skips for%s", driver->column, others->str);
}

/* Sorted lines of OP/KERNEL: those whose cell in the driver's column matches a regular expression. */
static const char *expected_skips(const struct driver *driver, const char *cells)
{
    test_write("column.awk", "$1 == \"kernel\" { for (i = 2; i <= NF; i++) if ($i == name) column = i }\n"
                             "column && $column ~ cells { print $1 }\n"
                             "END { exit !column }\n");
    ASSERT_EXIT(test_shell("awk -v name=%s -v cells='%s' -f column.awk %s >expected", driver->column, cells,
                           test_source("suites/expected-skips.txt")),
                0);
    return test_shell("sort expected").out;
}

static char *kernel_of(const json_t *result)
{
    return g_strjoin("/", text_of(result, "op"), text_of(result, "kernel"), NULL);
}

/* Checks each kernel briefly, and returns sorted lines of those that the device refuses. All others must pass. */
static const char *refused_kernels(const char *device)
{
    test_output output = test_shell("assay check --device %s --cases 2 --json -", device);
    ASSERT_EXIT(output, strstr(output.out, "2 of 2 cases") ? 3 : 0);
    g_autoptr(json_t) results = array_from(output, "results");
    g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t index = 0;
    json_t *result = NULL;
    json_array_foreach(results, index, result)
        if (g_str_equal(text_of(result, "status"), "pass"))
            g_hash_table_add(passed, kernel_of(result));

    g_autoptr(GString) refused = g_string_new(NULL);
    json_array_foreach(results, index, result) {
        g_autofree char *kernel = kernel_of(result);
        if (g_str_equal(text_of(result, "case"), text_of(result, "op"))) {
            g_string_append_printf(refused, "%s\n", kernel);
        } else if (!g_hash_table_contains(passed, kernel)) {
            /* Two cases may both be skips by chance. If a whole suite's are, the exit status is 3. */
            ASSERT_EXIT(test_shell("assay check --device %s --suite smoke --op %s --kernel %s", device,
                                   text_of(result, "op"), text_of(result, "kernel")),
                        0);
            g_hash_table_add(passed, g_steal_pointer(&kernel));
        }
    }
    return test_shell("sort %s", test_write("refused", refused->str)).out;
}

static void assert_skips(const struct driver *driver, const char *cells)
{
    g_autofree char *device = find_device(driver);
    const char *expected = expected_skips(driver, cells);
    const char *refused = refused_kernels(device);
    ck_assert_msg(g_str_equal(refused, expected), "%s refuses:\n%sand suites/expected-skips.txt lists:\n%s",
                  driver->column, refused, expected);
}

START_TEST(a_driver_refuses_the_listed_kernels_alone)
{
    if (_i < GLSL_DRIVERS)
        test_require_recent_shaderc();
    assert_skips(&drivers[_i], "^skips$");
}

START_TEST(with_an_old_glsl_compiler_it_refuses_a_few_more)
{
    test_write("new.comp", "#version 450\n#extension GL_EXT_integer_dot_product : require\nvoid main() {}\n");
    if (test_shell("glslc new.comp").status == 0)
        test_skip("the system's GLSL compiler is a recent one");
    ASSERT_EXIT(test_shell("mkdir -p wgpu/lib && ln -s '%s' wgpu/lib", test_extras("lib/libwgpu_native.so")), 0);
    g_setenv("ASSAY_EXTRAS", test_scratch("wgpu"), true);
    assert_skips(&drivers[_i], "^(skips|shaderc)$");
}

START_TEST(the_cooperative_matrix_kernels_pass)
{
    test_require_recent_shaderc();
    test_use_recent_lavapipe();
    g_autoptr(json_t) ops = array_from(test_shell("assay list --json -"), "ops");
    size_t i = 0, j = 0, count = 0;
    json_t *op = NULL, *kernel = NULL;
    json_array_foreach(ops, i, op)
        json_array_foreach(json_object_get(op, "kernels"), j, kernel) {
            g_autofree char *features = json_dumps(json_object_get(kernel, "requires"), 0);
            if (!strstr(features, "cooperative_matrix"))
                continue;
            /* All but `matrix` are compiled anew for most shapes, which takes Lavapipe seconds each time. */
            bool runs_whole = test_has_time() || g_str_equal(text_of(kernel, "name"), "matrix");
            ASSERT_EXIT(test_shell("assay check --device vulkan --op %s --kernel %s %s", text_of(op, "name"),
                                   text_of(kernel, "name"), runs_whole ? "" : "--cases 8"),
                        0);
            count++;
        }
    ck_assert_uint_ge(count, 3);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_driver_refuses_the_listed_kernels_alone, 0, G_N_ELEMENTS(drivers));
    tcase_add_loop_test(tests, with_an_old_glsl_compiler_it_refuses_a_few_more, 0, GLSL_DRIVERS);
    tcase_add_test(tests, the_cooperative_matrix_kernels_pass);
}
