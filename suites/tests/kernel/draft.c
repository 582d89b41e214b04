/* `assay new --from`: a manifest from a shader's own declarations. */
#include "device/spirv.h"
#include "fixture.h"

static const struct {
    const char *example, *file;
    dev_api api;
} shaders[] = {
    {"softmax/softmax.comp", "my shaders/k.comp", DEV_VULKAN},
    {"softmax/softmax.comp", "my shaders/k.spv", DEV_VULKAN},
    {"softmax/softmax.cl", "my shaders/k.cl", DEV_OPENCL},
    {"softmax/softmax.wgsl", "my shaders/k.wgsl", DEV_WEBGPU},
};

static void assert_first_gap_is_named(const char *path)
{
    const char *text = test_read(path), *gap = strstr(text, "?\?\?");
    int line = 1;
    for (const char *at = text; at < gap; at++)
        line += *at == '\n';
    g_autofree char *place = g_strdup_printf("%s:%d: ", path, line);
    test_output refused = test_shell("assay check --kernel %s", path);
    ASSERT_EXIT(refused, 2);
    ASSERT_CONTAINS(refused.err, place);
}

static const char *draft_of(const char *name, const char *source, const char *options)
{
    test_write(name, source);
    ASSERT_EXIT(test_shell("assay new --from %s -o draft.ini %s", name, options), 0);
    assert_first_gap_is_named(test_scratch("draft.ini"));
    g_autoptr(GRegex) layout = g_regex_new(" *;.*| +(?= )", 0, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(layout, test_read(test_scratch("draft.ini")), -1, 0, "", 0, NULL);
    g_autoptr(GString) text = g_string_new(bare);
    g_string_replace(text, "\n ", " ", 0);
    g_string_replace(text, "?\?\?", "?", 0);
    return g_intern_string(text->str);
}

START_TEST(a_draft_passes_once_its_gaps_are_filled)
{
    const char *source = fixture_example(shaders[_i].example);
    test_write(shaders[_i].file, source);
    if (g_str_has_suffix(shaders[_i].file, ".spv"))
        fixture_write_spirv(shaders[_i].file, source, SPIRV_1_3);
    ASSERT_EXIT(test_shell("assay new softmax --from '%s' -o out", shaders[_i].file), 0);
    assert_first_gap_is_named(test_scratch("out/k.ini"));
    ASSERT_EXIT(test_shell("sed -i 's/^groups = ?*/groups = cdiv(rows, 64)/; s/^local = ?*/local = 64/' out/k.ini"), 0);
    ASSERT_EXIT(
        test_shell("assay check --kernel out/k.ini --device %s --cases 4 --no-sanitize", test_api(shaders[_i].api)), 0);

    const char *filled = test_read(test_scratch("out/k.ini"));
    test_output again = test_shell("assay new softmax --from '%s' -o out", shaders[_i].file);
    ASSERT_EXIT(again, 2);
    ASSERT_CONTAINS(again.err, "out/k.ini exists already");
    ck_assert_str_eq(test_read(test_scratch("out/k.ini")), filled);
}

START_TEST(opencl_arguments_keep_their_order_and_types)
{
    const char *text =
        draft_of("k.cl",
                 "#define REAL float\ntypedef int index_t;\nvoid helper() {}\nkernel void first(int a) {}\n"
                 "__kernel __attribute__((reqd_work_group_size(32, 2, 1))) void kernel_rms_norm(\n"
                 "  int ncols, global const REAL *restrict X, unsigned long skip, __local float *sums,\n"
                 "  REAL epsilon, read_only image1d_buffer_t gain, global float *const dst, long2 at,\n"
                 "  index_t rows, int eps) {}\n",
                 "--entry kernel_rms_norm");
    ASSERT_CONTAINS(text, "op = rms_norm\n");
    ASSERT_CONTAINS(text, "args = i32(cols), x, u64(?), local(?), f32(eps), image(?, ?), y, i64x2(?, ?), ?, i32(?)\n");
    ASSERT_CONTAINS(text, "local = 32, 2, 1\n");
}

START_TEST(wgsl_tells_its_macros_overrides_and_members)
{
    const char *text =
        draft_of("k.wgsl",
                 "#define SLOT 2\nstruct View { shape: vec2<u32>, M: u32, k: u32, pad: vec2u }\n"
                 "override WIDTH: u32; override DEPTH = 2u; const OWN = 1;\n"
                 "@group(0) @binding(0) var<uniform> a: View; @group(0) @binding(1) var<uniform> m: u32;\n"
                 "@group(0) @binding(SLOT + 1) var<storage, read> input: array<REAL>;\n"
                 "@group(0) @binding(4) var<storage, read_write> output: array<f32>;\n"
                 "@compute @workgroup_size(WG_SIZE) fn go() { output[OWN] = input[a.k + m]; }\n",
                 "--op gemv -D REAL=f32");
    ASSERT_CONTAINS(text, "entry = go\npreprocess = true\ndefines = REAL=f32, WG_SIZE=?\n");
    ASSERT_CONTAINS(text, "constants = WIDTH=?\nbindings = params, params, -, ?, y\n");
    ASSERT_CONTAINS(text, "[params]\na.shape = ?, ?\na.M = ?\na.k = k\na.pad = 0\nm = m\n");
}

START_TEST(an_unknown_op_is_a_gap)
{
    ASSERT_CONTAINS(draft_of("k.comp", fixture_example("softmax/softmax.comp"), ""), "op = ?\n");
}

static const char *const refusals[][2] = {
    {"--from gone.comp", "gone.comp"},
    {"--from k.txt", "cannot tell the language of k.txt"},
    {"--from bad.comp", "bad.comp:2: "},
    {"--from bad.spv", "bad.spv: the code is not SPIR-V"},
    {"--from bad.cl", "bad.cl:2:"},
    {"--from k.cl --entry other", "k.cl: "},
    {"--from k.cl --lang glsl", "not from --lang"},
    {"sofmax --from k.cl", "softmax"},
    {"softmax -D A", "-D needs --from"},
    {"", "too few arguments"},
};

START_TEST(bad_input_leaves_no_file)
{
    test_write("k.txt", "");
    test_write("k.cl", "kernel void k(global float *y) {}\n");
    test_write("bad.comp", "#version 450\nREAL a;\n");
    test_write("bad.spv", "not that");
    test_write("bad.cl", "\n#error no\n");
    test_output refused = test_shell("assay new %s -o out", refusals[_i][0]);
    ASSERT_EXIT(refused, 2);
    ASSERT_CONTAINS(refused.err, refusals[_i][1]);
    ck_assert(!g_file_test(test_scratch("out"), G_FILE_TEST_EXISTS));
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_draft_passes_once_its_gaps_are_filled, 0, G_N_ELEMENTS(shaders));
    tcase_add_test(tests, opencl_arguments_keep_their_order_and_types);
    tcase_add_test(tests, wgsl_tells_its_macros_overrides_and_members);
    tcase_add_test(tests, an_unknown_op_is_a_gap);
    tcase_add_loop_test(tests, bad_input_leaves_no_file, 0, G_N_ELEMENTS(refusals));
}
