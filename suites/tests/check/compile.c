/* `assay compile`, mostly on RADV's null device: AMD's compiler, with no GPU. */
#include "faulty.h"
#include "kernel/kernel.h"

static void use_amd_chip(const char *chip)
{
    g_setenv("RADV_FORCE_FAMILY", chip, true);
    if (test_shell("assay devices --device vulkan:radv").status != 0)
        test_skip("there is no RADV with a null device (mesa-vulkan-drivers has one on x86)");
}

static json_t *compile_json(int status, const char *flags)
{
    test_output output = test_shell("assay compile %s --json -", flags);
    ASSERT_EXIT(output, status);
    json_t *document = json_loads(output.out, 0, NULL);
    ck_assert_ptr_nonnull(document);
    return document;
}

static json_int_t figure_of(const json_t *result, const char *name)
{
    const json_t *figure = json_object_get(json_object_get(result, "figures"), name);
    ck_assert_msg(figure, "%s has no figure %s", json_text(result, "kernel"), name);
    return json_integer_value(figure);
}

static const json_t *result_at(const json_t *document, size_t index)
{
    return json_array_get(json_object_get(document, "results"), index);
}

/* Debian 12's RADV has no cooperative matrices, and an old GLSL compiler has no packed dot products. */
static bool is_excused(const char *reason)
{
    return strstr(reason, "lacks cooperative_matrix") || strstr(reason, "this GLSL compiler lacks");
}

START_TEST(every_built_in_kernel_compiles_for_an_amd_chip)
{
    use_amd_chip("gfx1100");
    g_autoptr(json_t) document = compile_json(0, "-d vulkan:radv --subgroup-size 32,64 --suite smoke");
    g_autoptr(GHashTable) met = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t i = 0;
    const json_t *r = NULL;
    json_array_foreach(json_object_get(document, "results"), i, r) {
        const char *name = json_text(r, "kernel");
        g_hash_table_add(met, g_strconcat(json_text(r, "op"), "/", name, NULL));
        if (g_str_equal(json_text(r, "status"), "skip")) {
            ck_assert_msg(is_excused(json_text(r, "message")), "%s: %s", name, json_text(r, "message"));
            continue;
        }
        ck_assert_int_eq(figure_of(r, "subgroup_size"), g_str_has_suffix(name, "=32") ? 32 : 64);
        ck_assert_int_gt(figure_of(r, "registers"), 0);
    }
    for (const op_def *const *op = op_all(); *op; op++) {
        const GPtrArray *kernels = kernel_builtins(*op);
        for (guint j = 0; !(*op)->describe && j < kernels->len; j++)
            for (int size = 32; kernel_speaks(kernels->pdata[j], DEV_VULKAN) && size <= 64; size *= 2) {
                const kernel *k = kernels->pdata[j];
                g_autofree char *name = g_strdup_printf("%s/%s:subgroup_size=%d", (*op)->name, k->name, size);
                ck_assert_msg(g_hash_table_contains(met, name), "%s has no result", name);
            }
    }
}

/* Each invocation keeps LIVE values at once, so the shape decides whether they fit the registers. */
static void write_kernel(const char *more)
{
    g_autofree char *source =
        g_strconcat("#version 450\n#extension GL_EXT_control_flow_attributes : require\nlayout(local_size_x = 64) in;\n"
                    "layout(binding = 0) buffer X { float x[]; }; layout(binding = 1) buffer Y { float y[]; };\n"
                    "shared float tile[1024];\n"
                    "void main() { uint l = gl_LocalInvocationID.x; float v[LIVE];\n"
                    "[[unroll]] for (int i = 0; i < LIVE; i++) v[i] = x[64 * i + l];\n"
                    "tile[l] = v[0]; memoryBarrierBuffer(); barrier();\n"
                    "[[unroll]] for (int i = 0; i < LIVE; i++) y[64 * i + l] = v[i] * tile[l ^ 1];\n",
                    more, "}\n", NULL);
    test_write("k.comp", source);
    test_write("k.ini", "[kernel]\nop = softmax\nsource = k.comp\nbindings = x, y\ngroups = rows\n"
                        "defines = LIVE=cols > 100 ? 400 : 2\n");
}

#define THREE_CASES                                                                                                    \
    "--kernel k.ini --case softmax:rows=1:cols=5:uniform:1 --case softmax:rows=2:cols=9:uniform:1 "                    \
    "--case softmax:rows=1:cols=500:uniform:1"

START_TEST(each_distinct_program_is_compiled_once_and_its_spills_show)
{
    use_amd_chip("navi21");
    write_kernel("");
    g_autoptr(json_t) document = compile_json(0, "-d vulkan:radv " THREE_CASES);
    ck_assert_uint_eq(summary_of(document, "pass"), 2);
    const json_t *small = result_at(document, 0), *large = result_at(document, 1);
    ck_assert_str_eq(json_text(large, "shape"), "rows=1,cols=500");
    ck_assert_int_lt(figure_of(small, "registers"), figure_of(large, "registers"));
    ck_assert_int_eq(figure_of(small, "spills"), 0);
    ck_assert_int_gt(figure_of(large, "spills"), 0);
    ck_assert_int_gt(figure_of(large, "private_bytes"), 0);
    ck_assert_int_eq(figure_of(small, "shared_bytes"), 4096);
    ck_assert_uint_gt(json_array_size(json_object_get(small, "driver_figures")), 5);

    g_autofree char *spills = g_strdup_printf(" 0-%d ", (int)figure_of(large, "spills"));
    ASSERT_CONTAINS(test_shell("assay compile -d vulkan:radv " THREE_CASES).out, spills);
    ASSERT_CONTAINS(test_shell("assay compile -d vulkan:radv -v " THREE_CASES).out, "rows=1,cols=500");
}

START_TEST(a_device_that_only_compiles_runs_nothing)
{
    use_amd_chip("gfx1100");
    const char *const commands[] = {"check --op add --cases 1", "bench --op add", "mutate --op add --kernel portable"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        test_output refused = test_shell("assay %s -d vulkan:radv", commands[i]);
        ASSERT_EXIT(refused, 3);
        ASSERT_CONTAINS(refused.err, "runs nothing");
    }
    test_output beside = test_shell("assay check -d vulkan --op add --cases 1");
    ASSERT_EXIT(beside, 0);
    ASSERT_CONTAINS(beside.err, "runs nothing");
}

START_TEST(a_compilers_crash_is_one_result)
{
    test_require_recent_shaderc();
    test_use_recent_lavapipe();
    if (!strstr(test_shell("assay devices -d vulkan").out, "Mesa 26.2.3 "))
        test_skip("only Lavapipe 26.2.3 is known to crash on matrices at 512 bits");
    g_setenv("LP_NATIVE_VECTOR_WIDTH", "512", true);
    g_autoptr(json_t) document =
        compile_json(1, "-d vulkan --op attention --kernel matrix --kernel portable --cases 1 -j1 --limits f64=no");
    ck_assert_uint_eq(summary_of(document, "fail"), 1);
    ck_assert_str_eq(json_text(result_at(document, 1), "status"), "pass");
    const char *replay = json_text(result_with(document, "status", "crash"), "replay");
    ASSERT_CONTAINS(replay, " --limits f64=no ");
    test_output again = test_shell("%s", replay);
    ASSERT_EXIT(again, 1);
    ASSERT_CONTAINS(again.out, "died of signal");
}

START_TEST(cuda_tells_what_ptxas_does)
{
    test_use_cuda_compiler();
    test_write("k.cu", "__global__ void __launch_bounds__(1024) k(const volatile float *x, volatile float *y) {\n"
                       "__shared__ float tile[1024]; float v[100];\n"
                       "#pragma unroll\nfor (int i = 0; i < 100; i++) v[i] = x[i];\n"
                       "tile[threadIdx.x] = v[0]; __syncthreads();\n"
                       "#pragma unroll\nfor (int i = 0; i < 100; i++) y[i] = v[i] * tile[threadIdx.x ^ 1]; }\n");
    test_write("k.ini",
               "[kernel]\nop = softmax\nsource = k.cu\nentry = k\nbindings = x, y\ngroups = rows\nlocal = 1024\n");
    g_autoptr(json_t) document = compile_json(0, "-d cuda --kernel k.ini");
    const json_t *r = result_at(document, 0);
    ck_assert_int_gt(figure_of(r, "registers"), 0);
    ck_assert_int_le(figure_of(r, "registers"), 65536 / 1024);
    ck_assert_int_gt(figure_of(r, "spills"), 0);
    ck_assert_int_eq(figure_of(r, "shared_bytes"), 4096);
}

START_TEST(opencl_tells_a_kernels_local_memory)
{
    test_write("k.cl", "kernel void k(global const float *x, global float *y) { local float tile[256];\n"
                       "tile[get_local_id(0)] = *x; barrier(CLK_LOCAL_MEM_FENCE); *y = tile[(int)x[1]]; }\n");
    test_write("k.ini",
               "[kernel]\nop = softmax\nsource = k.cl\nentry = k\nbindings = x, y\ngroups = rows\nlocal = 64\n");
    g_autoptr(json_t) document = compile_json(0, "-d opencl --kernel k.ini");
    ck_assert_int_eq(figure_of(result_at(document, 0), "shared_bytes"), 1024);
}

START_TEST(what_is_not_compiled_gives_the_usual_exit_status)
{
    write_kernel("");
    test_output unoffered = test_shell("assay compile -d vulkan:llvmpipe --subgroup-size 64 " THREE_CASES);
    ASSERT_EXIT(unoffered, 3);
    ASSERT_CONTAINS(unoffered.out, "no subgroups of 64");
    ASSERT_CONTAINS(unoffered.out, "0 compiled, 0 failed, 1 skipped");
    ASSERT_EXIT(test_shell("assay compile -d vulkan --subgroup-size 24 " THREE_CASES), 2);
    ASSERT_EXIT(test_shell("assay compile -d cpu"), 2);
    write_kernel("y[0] = undeclared;");
    test_output rejected = test_shell("assay compile -d vulkan " THREE_CASES);
    ASSERT_EXIT(rejected, 2);
    ASSERT_CONTAINS(rejected.err, "k.comp:10");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, every_built_in_kernel_compiles_for_an_amd_chip);
    tcase_add_test(tests, each_distinct_program_is_compiled_once_and_its_spills_show);
    tcase_add_test(tests, a_device_that_only_compiles_runs_nothing);
    tcase_add_test(tests, a_compilers_crash_is_one_result);
    tcase_add_test(tests, cuda_tells_what_ptxas_does);
    tcase_add_test(tests, opencl_tells_a_kernels_local_memory);
    tcase_add_test(tests, what_is_not_compiled_gives_the_usual_exit_status);
}
