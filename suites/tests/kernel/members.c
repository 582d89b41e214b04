/* Params that are set by name, several buffers of them, and dummy bindings. */
#include "fixture.h"
#include "kernel/kernel.h"
#include "sanitize/sanitize.h"

#define MANIFEST(source)                                                                                               \
    "[kernel]\nop = negate\nsource = " source "\ngroups = rows * cols\nbindings = x, y, params, -, params, -\n"        \
    "[params]\n"                                                                                                       \
    "n = cols\n"                                                                                                       \
    "N = pow(2, floor(log2(rows)))\n"                                                                                  \
    "sign = -1\n"                                                                                                      \
    "view.shape = cols, rows, 9\n"                                                                                     \
    "view.shape.z = 7\n"                                                                                               \
    "second.view.steps[1] = 1.0 / 4, rows / 2.0, -cols, 3\n"                                                           \
    "source = fastdiv_mp(cols), fastdiv_L(cols)\n"                                                                     \
    "* = 0\n"

/* Each shader negates only if every member has the value that the manifest gives it at rows=3,cols=5. */
#define GLSL_BODY                                                                                                      \
    "layout(local_size_x = 1) in;\n"                                                                                   \
    "layout(std430, binding = 0) readonly buffer X { float x[]; };\n"                                                  \
    "layout(std430, binding = 1) writeonly buffer Y { float y[]; };\n"                                                 \
    "struct View { uint spare; uvec3 shape; vec4 steps[2]; };\n"                                                       \
    "layout(std140, binding = 2) uniform First { uint N; uvec2 source; } first;\n"                                     \
    "layout(std430, binding = 3) readonly buffer Bias { float bias[]; };\n"                                            \
    "layout(std140, binding = 4) uniform Second { float pad[3]; View view; } second;\n"                                \
    "layout(std140, binding = 5) uniform Idle { float idle; };\n"                                                      \
    "void main() {\n"                                                                                                  \
    "    bool right = n == 5 && first.N == 2u && first.source == uvec2(2576980378u, 3) && second.pad[2] == 0.0 &&\n"   \
    "        second.view.spare == 0u && second.view.shape == uvec3(5, 3, 7) && second.view.steps[0] == vec4(0) &&\n"   \
    "        second.view.steps[1] == vec4(0.25, 1.5, -5, 3);\n"                                                        \
    "    uint i = gl_GlobalInvocationID.x; y[i] = right && bias[i] == idle ? x[i] * sign : 1.0; }\n"

static const struct {
    dev_api api;
    const char *name, *manifest, *source;
} kernels[] = {
    {DEV_VULKAN, "k.comp", MANIFEST("k.comp"),
     "#version 450\nlayout(push_constant) uniform P { int n; float sign; };\n" GLSL_BODY},
    {DEV_GLES, "k.comp", MANIFEST("k.comp"),
     "#version 450\nlayout(push_constant) uniform P { int n; float sign; };\n" GLSL_BODY},
    {DEV_GLES, "k.comp", MANIFEST("k.comp"), "#version 310 es\nuniform int n; uniform float sign;\n" GLSL_BODY},
    {DEV_WEBGPU, "k.wgsl", MANIFEST("k.wgsl"),
     "@group(0) @binding(0) var<storage> x: array<f32>;\n"
     "@group(0) @binding(1) var<storage, read_write> y: array<f32>;\n"
     "alias Step = vec4<f32>; const STEPS = 2;\n"
     "struct View { spare: u32, shape: vec3u, steps: array<Step, STEPS>, }\n"
     "struct First { n: i32, @align(16) sign: f32, @size(20) N: u32, source: vec2<u32> }\n"
     "struct Second { pad: mat2x3f, view: View }\n"
     "@group(0) @binding(2) var<storage> first: First;\n"
     "@group(0) @binding(3) var<storage, read_write> bias: array<f32>;\n"
     "@group(0) @binding(4) var<uniform> second: Second;\n"
     "@group(0) @binding(5) var<uniform> idle: f32;\n"
     "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
     "    let right = first.n == 5 && first.N == 2 && all(first.source == vec2u(2576980378, 3)) &&\n"
     "        second.view.spare == 0 && all(second.view.shape == vec3u(5, 3, 7)) &&\n"
     "        all(second.view.steps[0] == vec4f(0)) && all(second.view.steps[1] == vec4f(0.25, 1.5, -5, 3));\n"
     "    y[id.x] = select(1.0, x[id.x] * first.sign, right && bias[id.x] == idle); }\n"},
};

static const char SHAPE[] = "rows=3,cols=5";

static kernel *load(int index, const char *old, const char *replacement)
{
    test_write(kernels[index].name, kernels[index].source);
    return fixture_load(fixture_edit(kernels[index].manifest, old, replacement));
}

START_TEST(members_get_their_values_in_their_own_types)
{
    launcher *l = fixture_launcher(kernels[_i].api);
    ASSERT_PASSES(l, load(_i, "", ""), SHAPE);
    ck_assert_int_eq(fixture_judge(l, load(_i, "z = 7", "z = 8"), SHAPE).status, STATUS_WRONG);
}

static const char *const disagreements[][3] = {
    {"sign =", "sing =", "k.ini:9: k."},
    {"sign =", "sing =", "unknown member 'sing'"},
    {"* = 0\n", "", "k.ini:6: nothing sets second.pad[0]"},
    {"rows, 9", "rows", "k.ini:10: view.shape is given 2 values, but has 3"},
    {"n = cols", "n = 0.5", "k.ini:7: '0.5' is a float, but k."},
    {"n = cols", "n = cols * 0.5", "k.ini:7: at rows=3,cols=5: 'cols * 0.5' is 2.5, and not an integer"},
    {"-, params, -", "params, params, -", "k.ini:6: the members of "},
};

START_TEST(a_disagreement_has_its_line)
{
    launcher *l = fixture_launcher(kernels[_i].api);
    for (size_t i = 0; i < G_N_ELEMENTS(disagreements); i++) {
        const char *const *row = disagreements[i];
        ASSERT_CONTAINS(fixture_failure(l, load(_i, row[0], row[1]), SHAPE, ERROR_INPUT), row[2]);
    }
    const kernel *k = load(_i, "n = cols", "n = cols << 29");
    ASSERT_CONTAINS(fixture_failure(l, k, SHAPE, ERROR_UNSUPPORTED), "does not fit 32 bits with a sign");
}

/* Words of the source that are no members: a local, a function, an operand, a type and a comment's. */
START_TEST(where_macros_vary_a_name_must_be_declared_among_the_params)
{
    launcher *l = fixture_launcher(kernels[_i].api);
    bool is_wgsl = kernels[_i].api == DEV_WEBGPU;
    const char *sometimes = is_wgsl ? "struct View {\n#if WIDE\nlate: u32,\n#endif\n// remark\n"
                                    : "struct View {\n#if WIDE\nuint late;\n#endif\n// remark\n";
    test_write(kernels[_i].name, fixture_edit(kernels[_i].source, "struct View {", sometimes));
    const char *manifest = fixture_edit(kernels[_i].manifest, "[params]",
                                        "preprocess = true\ndefines = WIDE=(cols > 99)\n[params]\nview.late = 1");
    ASSERT_PASSES(l, fixture_load(manifest), SHAPE);
    static const char *const words[] = {"right", "main", "bias", "View", "remark", "view.right", "_late"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        const kernel *k = fixture_load(fixture_edit(manifest, "view.late", words[i]));
        ASSERT_CONTAINS(fixture_failure(l, k, SHAPE, ERROR_INPUT), "k.ini:9: ");
    }
}

static const char *const faults[][3] = {
    {"[params]", "params = cols\n[params]", "k.ini:6: [params] sets the params by name, so 'params' must go"},
    {"* = 0", "* = 0\n[params late]", "k.ini:15: there is no [pass late]"},
    {"* = 0", "* = 0\n[params]", "k.ini:15: [params] has begun already"},
    {"* = 0", "* = 0, 1", "k.ini:14: * takes one value"},
    {"* = 0", "a..b = 0", "k.ini:14: 'a..b' is not a member"},
    {"* = 0", "n = 0", "k.ini:14: 'n' was already set on line 7"},
    {"n = cols", "n = colz", "k.ini:7: unknown variable 'colz'"},
    {"[params]", "args = x, y\n[params]", "k.ini:6: GLSL takes no args"},
};

START_TEST(a_fault_in_the_section_has_its_line)
{
    test_write(kernels[0].name, kernels[0].source);
    ASSERT_CONTAINS(fixture_refusal(fixture_edit(kernels[0].manifest, faults[_i][0], faults[_i][1])), faults[_i][2]);
}

START_TEST(a_pass_sets_its_own_members)
{
    launcher *l = fixture_launcher(DEV_VULKAN);
    static const char PASSES[] = "* = 0\n[pass wrong]\n[params wrong]\nsign = 2\n[pass right]\n";
    ASSERT_PASSES(l, load(0, "* = 0\n", PASSES), SHAPE);
    const kernel *k = load(0, "* = 0\n", fixture_edit(PASSES, "params wrong", "params right"));
    ck_assert_int_eq(fixture_judge(l, k, SHAPE).status, STATUS_WRONG);
    k = load(0, "* = 0\n", fixture_edit(PASSES, "sign", "sing"));
    ASSERT_CONTAINS(fixture_failure(l, k, SHAPE, ERROR_INPUT), "unknown member 'sing'");
}

START_TEST(members_are_part_of_the_hash_and_survive_an_export)
{
    const kernel *k = load(0, "", "");
    ck_assert_str_ne(k->hash, load(0, "source = fastdiv_mp(cols)", "source = 1")->hash);
    ck_assert_str_ne(k->hash, load(0, "n = cols\nN =", "N = cols\nn =")->hash);

    g_autoptr(GError) error = NULL;
    g_autofree char *path = kernel_export(k, test_scratch("out"), &error);
    REQUIRE(path, error);
    g_autoptr(kernel) exported = kernel_load(path, &error);
    REQUIRE(exported, error);
    ck_assert_str_eq(exported->hash, k->hash);
}

/* The shader races only if it sees the manifest's values. */
START_TEST(the_sanitizer_gives_the_same_params)
{
    launcher *l = fixture_launcher(DEV_VULKAN);
    test_write("k.comp",
               fixture_edit(kernels[0].source, "y[i] = right", "y[right && bias[i] == idle ? 0 : i] = right"));
    for (int right = 0; right < 2; right++) {
        const kernel *k = fixture_load(fixture_edit(kernels[0].manifest, "z = 7", right ? "z = 7" : "z = 8"));
        g_autoptr(GError) error = NULL;
        const op_case c = {fixture_shape(k, SHAPE), op_find_recipe(k->contract.op, "uniform", NULL), 1};
        g_autofree char *overread = NULL;
        bool clean = sanitize_case(l, k, &c, G_MAXINT64, &overread, &error);
        ck_assert_msg(clean == !right, "%s", clean ? "clean" : error->message);
        ck_assert(!right || error_is(error, ERROR_WRONG));
    }
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, members_get_their_values_in_their_own_types, 0, G_N_ELEMENTS(kernels));
    tcase_add_loop_test(tests, a_disagreement_has_its_line, 0, G_N_ELEMENTS(kernels));
    tcase_add_loop_test(tests, a_fault_in_the_section_has_its_line, 0, G_N_ELEMENTS(faults));
    tcase_add_loop_test(tests, where_macros_vary_a_name_must_be_declared_among_the_params, 0, G_N_ELEMENTS(kernels));
    tcase_add_test(tests, a_pass_sets_its_own_members);
    tcase_add_test(tests, members_are_part_of_the_hash_and_survive_an_export);
    tcase_add_test(tests, the_sanitizer_gives_the_same_params);
}
