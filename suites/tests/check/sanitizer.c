/* The sanitizer finds each kind of fault in both languages, and leaves sound habits alone. */
#include "faulty.h"
#include "reference/format.h"

enum { GLSL, OPENCL };

/* A GEMV with a workgroup for each row, in four lines before the body. `mine` is a lane's part of the sum. */
static const char *const heads[] = {
    "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
    "layout(local_size_x = 32) in; layout(binding = 0) buffer W { float w[]; }; "
    "layout(binding = 1) buffer X { float x[]; }; layout(binding = 2) buffer Y { float y[]; }; "
    "layout(push_constant) uniform P { uint m, k; }; shared float part[32], total; shared uint count;\n"
    "void main() { uint l = gl_LocalInvocationID.x, row = gl_WorkGroupID.x; ",
    "#define barrier() barrier(CLK_LOCAL_MEM_FENCE)\n#define atomicAdd(to, value) atomic##_add(&to, value)\n"
    "kernel void gemv(global const float *w, global const float *x, global float *y, uint m, uint k) { "
    "local float part[32], total; local uint count;\n"
    "uint l = get_local_id(0), row = get_group_id(0); ",
};

#define SUM "float sum = 0; for (uint i = 0; i < 32; i++) sum += part[i];"
#define SOUND "part[l] = mine; barrier(); " SUM
#define CASE "gemv:m=3:k=70:uniform:1"

static void write_kernel(int language, const char *body)
{
    g_autofree char *source = g_strconcat(
        heads[language], "float mine = 0; for (uint i = l; i < k; i += 32) mine += w[row * k + i] * x[i];\n", body,
        "\n}\n", NULL);
    g_autofree char *manifest =
        g_strconcat("[kernel]\nop = gemv\nbindings = w, x, y\nparams = m, k\ngroups = m\n",
                    language == GLSL ? "source = k.comp\n" : "source = k.cl\nentry = gemv\nlocal = 32\n", NULL);
    test_write(language == GLSL ? "k.comp" : "k.cl", source);
    test_write("k.ini", manifest);
}

static const char *message_of(int status, int language, const char *flags)
{
    g_autoptr(json_t) document =
        check_json(status, "--kernel k.ini --device %s --no-shrink %s", test_api(language), flags);
    return g_intern_string(json_text(json_array_get(json_object_get(document, "results"), 0), "message"));
}

static const struct {
    const char *body, *finding;
} faults[] = {
    {"part[l] = mine; " SUM " if (l == 31) y[row] = sum;", "a race on part"},
    {SOUND " part[l] = 0; if (l == 0) y[row] = sum;", "a race on part"},
    {SOUND " if (l == 0) y[row] = 0; barrier(); y[row] = l == 0 ? sum : mine;", "a race on y"},
    {SOUND " if (l == 0) { y[row] = sum; y[0] = sum; }", "a race on y"},
    {SOUND " float bias; if (k == 0) bias = 0; if (l == 0) y[row] = sum + bias;", "a read of bias"},
    {SOUND " float low[2]; low[0] = 0; if (l == 0) y[row] = low[k % 3] > 1e30f ? 0 : sum;", "a read of low"},
    {SOUND " barrier(); part[l + 1] = 0; if (l == 0) y[row] = sum;", "an index past part, which is written"},
    {SOUND " if (l == 0) y[row] = sum + 0 * part[k - 38];", "an index past part, which is read"},
};

START_TEST(a_fault_is_named_with_its_variable_and_line)
{
    int language = _i % 2;
    write_kernel(language, faults[_i / 2].body);
    const char *message = message_of(1, language, "--case " CASE);
    ASSERT_CONTAINS(message, faults[_i / 2].finding);
    ASSERT_CONTAINS(message, language == GLSL ? "k.comp:5" : "k.cl:5");
}

static const char *const habits[] = {
    SOUND " y[row] = sum;",
    SOUND " total = sum; if (l == 3) y[row] = total;",
    "if (l == 0) count = 0; barrier(); atomicAdd(count, 1); " SOUND " if (count == 32) y[row] = sum;",
    SOUND " float a[2], b[2]; a[0] = sum; b[0] = a[0]; b[1] = a[1]; y[row] = k > 0 ? b[0] : max(b[1], total);",
    SOUND " float beyond = x[k + l % 2]; y[row] = k > 0 ? sum : beyond;",
    /* GLSL alone from here on. */
    "part[l] = mine; subgroupBarrier(); float near = part[l ^ 1]; barrier(); part[l] = near; barrier(); " SUM
    " y[row] = sum;",
    /* In each round one lane of a pair swaps both values, and the other reads them in vain. */
    "part[l] = mine; barrier(); for (uint r = 0; r < 2; r++) { float a = part[l], b = part[l ^ 1]; "
    "if (l % 2 == r) { part[l] = b; part[l ^ 1] = a; } barrier(); } " SUM " y[row] = sum;",
    "float all = subgroupAdd(mine); part[l] = subgroupElect() ? all : 0; barrier(); " SUM " y[row] = sum;",
};

START_TEST(a_sound_habit_is_not_reported)
{
    int language = _i < (int)G_N_ELEMENTS(habits) ? GLSL : OPENCL;
    write_kernel(language, habits[_i % G_N_ELEMENTS(habits)]);
    ck_assert_str_eq(message_of(0, language, "--case " CASE), "sanitized");
}

/* A negation of f16 into bf16, in which two lanes share each 32-bit word. */
static const char *const narrow_heads[] = {
    "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
    "layout(local_size_x = 8) in; layout(binding = 0) buffer X { float16_t x[]; }; "
    "layout(binding = 1) buffer Y { uint16_t y[]; };\n"
    "void main() { uint l = gl_LocalInvocationID.x, bits = floatBitsToUint(-float(x[l])); ",
    "#define uint16_t(value) (ushort)(value)\n"
    "kernel void main_(global const half *x, global ushort *y) {\n"
    "uint l = get_local_id(0), bits = as_uint(-vload_half(l, x)); ",
};

START_TEST(neighbouring_narrow_values_do_not_race)
{
    const char *keys = _i == GLSL ? "source = k.comp" : "source = k.cl\nentry = main_\nlocal = 8";
    g_autofree char *manifest = g_strconcat("[kernel]\nop = negate\ntypes = x:f16, y:bf16\nbindings = x, y\n"
                                            "groups = 1\nwhere = rows * cols == 8\n",
                                            keys, NULL);
    test_write("k.ini", manifest);
    for (int races = 0; races < 2; races++) {
        g_autofree char *source =
            g_strconcat(narrow_heads[_i], "y[l] = uint16_t((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);",
                        races ? "if (l == 0) y[3] = uint16_t(0);" : "", "}\n", NULL);
        test_write(_i == GLSL ? "k.comp" : "k.cl", source);
        const char *message = message_of(races, _i, "--case negate:rows=1:cols=8:x_type=f16:y_type=bf16:uniform:1");
        if (races)
            ASSERT_CONTAINS(message, "a race on y");
        else
            ck_assert_str_eq(message, "sanitized");
    }
}

#define UNSET SOUND " float bias; if (k == 0) bias = 0; y[row] = abs(bias) > 1e35 ? 0 : sum;"

START_TEST(a_finding_is_a_failure_like_any_other)
{
    write_kernel(GLSL, UNSET);
    g_autoptr(json_t) off = check_json(0, "--kernel k.ini --device vulkan --cases 6 --no-sanitize");
    g_autoptr(json_t) on = check_json(1, "--kernel k.ini --device vulkan --cases 6 --repro saved");
    ck_assert_uint_eq(summary_of(on, "pass") + summary_of(on, "fail"), summary_of(off, "pass"));
    const json_t *finding = result_with(on, "status", "wrong");
    ck_assert_str_eq(json_text(finding, "gate"), "integrity");
    ASSERT_CONTAINS(test_shell("%s", json_text(finding, "replay")).out, "a read of bias");
    ASSERT_CONTAINS(test_read(test_scratch("saved/README.txt")), "a read of bias");
    ASSERT_EXIT(test_shell("assay check --replay saved --device vulkan"), 1);
    ASSERT_EXIT(test_shell("assay check --replay saved --device vulkan --no-sanitize"), 0);
    ASSERT_EXIT(
        test_shell("c='assay check --kernel k.ini -d vulkan --cases 6 --baseline b.csv'; $c --update-baseline; $c"), 0);
}

START_TEST(a_large_case_is_cut_down_only_if_that_is_asked_for)
{
    write_kernel(GLSL, UNSET);
    ASSERT_CONTAINS(message_of(0, GLSL, "--case gemv:m=256:k=4096:uniform:1"), "not sanitized: the case is too large");
    ASSERT_CONTAINS(message_of(1, GLSL, "--case gemv:m=256:k=4096:uniform:1 --sanitize"), "cut down to m=64,k=4096");
}

START_TEST(each_format_is_sanitized)
{
    g_autoptr(json_t) document = check_json(0, "--op embed --kernel split --device vulkan --sanitize");
    g_autoptr(GString) all = g_string_new(NULL), sanitized = g_string_new(NULL);
    size_t i;
    const json_t *result;
    json_array_foreach(json_object_get(document, "results"), i, result) {
        g_string_append(all, json_text(result, "case"));
        if (json_object_get(result, "message") && g_str_equal(json_text(result, "message"), "sanitized"))
            g_string_append(sanitized, json_text(result, "case"));
    }
    int formats = 0;
    for (const char *const *type = ref_type_names; *type; type++) {
        g_autofree char *field = g_strdup_printf(":type=%s:", *type);
        if (!strstr(all->str, field))
            continue;
        ASSERT_CONTAINS(sanitized->str, field);
        formats++;
    }
    ck_assert_int_gt(formats, 5);
}

START_TEST(what_cannot_be_sanitized_says_so)
{
    write_kernel(GLSL, SOUND " y[row] = k > 0 ? sum : 0; if (k > 0) total = asinh(float(k));");
    ASSERT_CONTAINS(message_of(0, GLSL, "--case " CASE), "not sanitized: the interpreter lacks");
    write_kernel(OPENCL, habits[0]);
    test_write("bin/oclgrind-kernel", "#!/bin/sh\nkill -ABRT $$\n");
    test_output aborted =
        test_shell("chmod +x bin/*; PATH=$PWD/bin:$PATH assay check --kernel k.ini -d opencl --case " CASE);
    ASSERT_EXIT(aborted, 0);
    ASSERT_CONTAINS(aborted.out, "not sanitized: Oclgrind aborts");
    ASSERT_EXIT(test_shell("assay check --sanitize --no-sanitize"), 2);
}

START_TEST(a_runaway_loop_on_a_small_case_is_a_hang)
{
    write_kernel(GLSL, SOUND " for (uint i = 0; i < k - 2; i++) sum += x[i % k]; y[row] = sum;");
    g_autoptr(json_t) document = check_json(1, "--kernel k.ini --device vulkan:llvmpipe --case gemv:m=1:k=1:uniform:1");
    ASSERT_CONTAINS(json_text(result_with(document, "status", "timeout"), "message"), "a loop runs away");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_is_named_with_its_variable_and_line, 0, 2 * G_N_ELEMENTS(faults));
    tcase_add_loop_test(tests, a_sound_habit_is_not_reported, 0, 2 * G_N_ELEMENTS(habits) - 3);
    tcase_add_loop_test(tests, neighbouring_narrow_values_do_not_race, GLSL, OPENCL + 1);
    tcase_add_test(tests, a_finding_is_a_failure_like_any_other);
    tcase_add_test(tests, a_large_case_is_cut_down_only_if_that_is_asked_for);
    tcase_add_test(tests, each_format_is_sanitized);
    tcase_add_test(tests, what_cannot_be_sanitized_says_so);
    tcase_add_test(tests, a_runaway_loop_on_a_small_case_is_a_hang);
}
