/* A manifest against its shader, and compilers' messages, in each language. */
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "kernel/glsl.h"

enum { GLSL, OPENCL, ES, WGSL }; /* as dev_api */

#define HEAD(source) "[kernel]\nop = negate\nsource = " source "\ngroups = rows * cols\n"

static const struct {
    const char *name, *manifest, *source;
} kernels[] = {
    [GLSL] = {"k.comp", HEAD("k.comp") "bindings = x, y\nparams = cols, -1.0\n",
              "#version 450\n"
              "#extension GL_GOOGLE_include_directive : require\n"
              "#include \"part.h\"\n"
              "layout(local_size_x = 1) in;\n"
              "layout(binding = 0) readonly buffer X { float x[]; };\n"
              "layout(binding = 1) writeonly buffer Y { float y[]; };\n"
              "layout(push_constant) uniform P { uint n; float sign; };\n"
              "void main() { uint i = gl_GlobalInvocationID.x; y[i] = same(x[i]) * sign; }\n"},
    [OPENCL] = {"k.cl", HEAD("k.cl") "bindings = x, y\nparams = cols, -1.0\nentry = flip\nlocal = 1\n",
                "/* flips\n"
                "   signs */\n"
                "#include \"part.h\"\n"
                "__kernel __attribute__((reqd_work_group_size(1, 1, 1)))\n"
                "void flip(__global const float *restrict x,\n"
                "          __global float *const y,\n"
                "          const uint n, float sign)\n"
                "{ size_t i = get_global_id(0); y[i] = same(x[i]) * sign; }\n"},
    [ES] = {"k.comp", HEAD("k.comp") "bindings = x, y\nparams = cols, -1.0\nuniforms = n, factor\n",
            "#version 310 es\n"
            "#define OUTPUT 1\n"
            "#include \"part.h\"\n"
            "layout(local_size_x = 1) in;\n"
            "layout(std430, binding = 0) readonly buffer X { float x[]; };\n"
            "layout(binding = OUTPUT) writeonly buffer Y { float data[]; } y;\n"
            "uniform highp uint n; uniform float factor;\n"
            "void main() { uint i = gl_GlobalInvocationID.x; y.data[i] = same(x[i]) * factor; }\n"},
    [WGSL] = {"k.wgsl", HEAD("k.wgsl") "bindings = x, y, params\nparams = cols, -1.0\n",
              "/* flips /* all */\n"
              "   signs */\n"
              "#include \"part.h\"\n"
              "@group(0) @binding(0) var<storage> x: array<f32>;\n"
              "@binding(1) @group(0) var<storage, read_write> y: array<f32>;\n"
              "struct P { n: u32, sign: f32, } @group(0) @binding(2) var<uniform> p: P;\n"
              "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u)\n"
              "{ let i = id.x; y[i] = same(x[i]) * p.sign; }\n"},
};

static const char *part(int language)
{
    return language == WGSL ? "// one\nfn same(v: f32) -> f32 { return v; }\n"
                            : "// one\nfloat same(float v) { return v; }\n";
}

static const kernel *load(int language, const char *const manifest_edit[2], const char *const source_edit[2])
{
    test_write("part.h", part(language));
    test_write(kernels[language].name, fixture_edit(kernels[language].source, source_edit[0], source_edit[1]));
    return fixture_load(fixture_edit(kernels[language].manifest, manifest_edit[0], manifest_edit[1]));
}

static const char *const UNCHANGED[2];

START_TEST(a_kernel_that_agrees_runs)
{
    ASSERT_PASSES(fixture_launcher(_i), load(_i, UNCHANGED, UNCHANGED), "rows=3,cols=5");
}

START_TEST(a_compile_error_has_its_file_and_line)
{
    launcher *l = fixture_launcher(_i);
    g_autofree char *place = g_strconcat(kernels[_i].name, ":8", NULL);
    const char *message =
        fixture_failure(l, load(_i, UNCHANGED, (const char *[]){"x[i]", "x[jay]"}), "rows=1,cols=1", ERROR_INPUT);
    ASSERT_CONTAINS(message, place);
    ASSERT_CONTAINS(message, "jay");

    load(_i, UNCHANGED, UNCHANGED);
    test_write("part.h", fixture_edit(part(_i), "return v", "return vee"));
    ASSERT_CONTAINS(fixture_failure(l, fixture_load(kernels[_i].manifest), "rows=1,cols=1", ERROR_INPUT), "part.h:2");
}

static const struct {
    int language;
    const char *manifest_edit[2], *source_edit[2], *message;
    error_code code;
} disagreements[] = {
    {GLSL, {"x, y", "y, x"}, {0}, "k.ini:5: y is binding 0, but k.comp declares it (X) read-only"},
    {GLSL, {"x, y", "x, -, y"}, {0}, "k.ini:5: y is binding 2, but k.comp has no such buffer"},
    {GLSL,
     {0},
     {"Y { float y[]; };", "Y { float z[]; };\nlayout(binding = 2) buffer W { float y[]; };"},
     "k.ini:5: k.comp uses binding 2 (W), to which nothing is bound"},
    {GLSL, {"x, y", "x, y, params"}, {0}, "k.ini:5: params is binding 2, but k.comp has no such buffer"},
    {GLSL, {"cols, -1.0", "cols"}, {0}, "k.ini:6: params has 1 word, but k.comp declares 2 in its push constants"},
    {GLSL, {"-1.0", "-1.0, rows"}, {0}, "k.ini:6: params has 3 words, but k.comp declares 2"},
    {GLSL, {"cols, -1.0", "-1.0, cols"}, {0}, "k.ini:6: 'cols' is an integer, but k.comp reads word 2"},
    {GLSL, {"-1.0\n", "-1.0\nentry = flip\n"}, {0}, "k.ini:7: k.comp: unknown entry point 'flip'"},
    {GLSL, {"-1.0\n", "-1.0\nlocal = 8\n"}, {0}, "k.ini:7: local is 8 x 1 x 1, but k.comp declares 1 x 1 x 1"},
    {GLSL, {0}, {"binding = 1", "set = 1, binding = 1"}, "k.ini:3: k.comp: it uses Y"},
    {GLSL,
     {0},
     {"readonly buffer X { float x[]", "uniform X { float x[4]"},
     "k.ini:5: x is binding 0, but k.comp declares it (X) a uniform"},
    {GLSL, {0}, {"_x = 1", "_x = 1024, local_size_y = 64"}, "a workgroup of 1024 x 64 x 1", ERROR_UNSUPPORTED},
    {GLSL,
     {0},
     {"void main() {", "shared float s[1 << 20]; void main() { s[n] = 1;"},
     "4.0 MiB of workgroup memory",
     ERROR_UNSUPPORTED},
    {GLSL, {0}, {"* sign", "* float(double(sign) / n)"}, "lacks f64", ERROR_UNSUPPORTED},
    {OPENCL, {"x, y", "y, x"}, {0}, "k.ini:5: y is argument 0, but k.cl declares it (x) read-only"},
    {OPENCL, {"x, y", "x, -, y"}, {0}, "k.ini:5: y is argument 2, but k.cl has no such buffer"},
    {OPENCL, {"cols, -1.0", "cols"}, {0}, "k.ini:6: params has 1 word, but k.cl declares 2"},
    {OPENCL, {"-1.0", "-1"}, {0}, "k.ini:6: '-1' is an integer"},
    {OPENCL, {"flip", "filp"}, {0}, "k.ini:7: k.cl: unknown entry point 'filp': did you mean 'flip'?"},
    {OPENCL, {"flip", "flop"}, {"* sign;", "* sign; int flop;"}, "k.ini:7: k.cl: unknown entry point 'flop'"},
    {OPENCL, {"local = 1", "local = 2"}, {0}, "k.ini:8: local is 2 x 1 x 1"},
    {OPENCL, {0}, {"uint n", "ulong n"}, "k.ini:3: k.cl: the argument 'ulong n'"},
    {OPENCL, {0}, {"const uint n", "__local float *room, uint n"}, "k.ini:3: k.cl: room is a __local argument"},
    {OPENCL,
     {"-1.0", "-1"},
     {"float sign)", "\n#ifdef ASSAY_OPENCL\nfloat sign\n#endif\n)"},
     "k.ini:6: '-1' is an integer"},
    {OPENCL,
     {0},
     {"float sign)", "float sign, __global float *late)"},
     "k.ini:3: k.cl: the pointer late follows a scalar"},
    {ES,
     {0},
     {"uniform highp uint n;", "layout(binding = 0) uniform U { uint n; };"},
     "k.ini:7: k.comp: unknown uniform 'n'"},
    {ES,
     {"y\nparams = cols, -1.0\nuniforms = n, factor", "y, params\nparams = -1.0, cols"},
     {"uniform highp uint n; uniform float factor;",
      "layout(std140, binding = 2) uniform U { uint n; float factor; };"},
     "k.ini:6: 'cols' is an integer, but k.comp reads word 2 of that buffer"},
    {ES, {"x, y", "y, x"}, {0}, "k.ini:5: y is binding 0, but k.comp declares it (X) read-only"},
    {ES, {"x, y", "x, -, y"}, {0}, "k.ini:5: y is binding 2, but k.comp has no such buffer"},
    {ES, {"n, factor", "m, factor"}, {0}, "k.ini:7: k.comp: unknown uniform 'm'"},
    {ES, {"n, factor", "n, fatcor"}, {0}, "k.ini:7: k.comp uses the uniform factor"},
    {ES, {"n, factor", "factor, n"}, {0}, "k.ini:6: 'cols' is an integer"},
    {ES, {0}, {"_x = 1", "_x = 1024, local_size_y = 64"}, "a workgroup of 1024 x 64 x 1", ERROR_UNSUPPORTED},
    {WGSL, {"x, y", "y, x"}, {0}, "k.ini:5: y is binding 0, but k.wgsl declares it (x) read-only"},
    {WGSL, {"y, params", "params, y"}, {0}, "k.ini:5: y is binding 2, but k.wgsl declares it (p) a uniform"},
    {WGSL, {0}, {"@binding(2)", "@binding(3)"}, "k.ini:5: params is binding 2"},
    {WGSL, {"cols, -1.0", "cols"}, {0}, "k.ini:6: params has 1 word, but k.wgsl declares 2"},
    {WGSL, {"cols, -1.0", "-1.0, cols"}, {0}, "k.ini:6: 'cols' is an integer"},
    {WGSL, {0}, {"fn main", "fn flip"}, "k.ini:3: k.wgsl: unknown entry point 'main' (known: flip)"},
    {WGSL, {0}, {"(1) @group(0)", "(1) @group(1)"}, "k.ini:3: k.wgsl: it uses y"},
    {WGSL, {0}, {"size(1)", "size(1024, 64)"}, "a workgroup of 1024 x 64 x 1", ERROR_UNSUPPORTED},
    {WGSL,
     {0},
     {"sign; }", "sign + s[i].x; } var<workgroup> s: array<vec4<f32>, 262144>;"},
     "4.0 MiB of workgroup memory",
     ERROR_UNSUPPORTED},
};

START_TEST(a_disagreement_is_caught_before_a_launch)
{
    launcher *l = fixture_launcher(_i);
    fixture_device(l)->features &= ~DEV_F64;
    for (size_t i = 0; i < G_N_ELEMENTS(disagreements); i++)
        if (disagreements[i].language == _i) {
            const kernel *k = load(_i, disagreements[i].manifest_edit, disagreements[i].source_edit);
            ASSERT_CONTAINS(fixture_failure(l, k, "rows=1,cols=1", disagreements[i].code), disagreements[i].message);
        }
}

/* What a scan of the text cannot see through, or that only looks like a disagreement. */
static const struct {
    int language;
    const char *edit[2];
} disguises[] = {
    {GLSL, {"void main() {", "#define START \\\n /* a \\\n b */ \\\n void main() {\nSTART"}},
    {GLSL, {"void main", "layout(binding = 5) buffer Idle { float idle[]; };\nvoid main"}},
    {GLSL, {"void main", "shared float never_used[1 << 20];\nvoid main"}},
    {ES, {"uint n;", "uint n[2];"}},
    {OPENCL,
     {"__kernel", "#define PASTE(a, b) a##b\n#define NAME PASTE(fl, ip)\n__kernel void NAME(__global float *x, "
                  "__global float *y, uint n, float s) { y[get_global_id(0)] = -x[get_global_id(0)]; }\n"
                  "#define flip other\n__kernel"}},
    {OPENCL, {"const uint n,", "\n#ifdef ASSAY_OPENCL\nuint n,\n#else\nulong n,\n#endif\n"}},
    {OPENCL,
     {"__kernel", "#define uint_t uint\ntypedef struct { int a; } pair;\n__constant int t[] = {1, 2};\n__kernel"}},
    {ES,
     {"layout(std430, binding = 0) readonly buffer X { float x[]; };",
      "#define IN(name) layout(binding = 0) readonly buffer X { float name[]; }\nIN(x);"}},
    {ES, {"uniform float factor;", "\n#ifndef ASSAY_GLES\nuniform int other;\n#else\nuniform float factor;\n#endif"}},
    {WGSL,
     {"@compute", "@group(0) @binding(7) var<storage, read_write> z: array<f32>;\n"
                  "@compute @workgroup_size(1) fn other() { z[0] = 1; }\n@compute"}},
    {WGSL, {"@compute", "const TYPE_F32 = 77;\n@compute"}},
};

START_TEST(a_sound_kernel_is_never_refused)
{
    launcher *l = fixture_launcher(_i);
    for (size_t i = 0; i < G_N_ELEMENTS(disguises); i++)
        if (disguises[i].language == _i)
            ASSERT_PASSES(l, load(_i, UNCHANGED, disguises[i].edit), "rows=3,cols=5");
}

/* Debian 12's SPIRV-Cross is older than cooperative matrices. */
START_TEST(a_shader_with_new_types_is_reflected)
{
    test_require_recent_shaderc();
    launcher *l = fixture_launcher(DEV_VULKAN);
    fixture_device(l)->features = (fixture_device(l)->features | DEV_F16 | DEV_SUBGROUPS) & ~DEV_COOPERATIVE_MATRIX;
    const char *const edit[] = {"void main() {",
                                "#extension GL_KHR_cooperative_matrix : require\n"
                                "#extension GL_KHR_memory_scope_semantics : require\n"
                                "#define TILE coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>\n"
                                "void main() { coopMatStore(TILE(1), y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);"};
    ASSERT_CONTAINS(fixture_failure(l, load(GLSL, UNCHANGED, edit), "rows=1,cols=1", ERROR_UNSUPPORTED),
                    "lacks cooperative_matrix");
    ASSERT_CONTAINS(
        fixture_failure(l, load(GLSL, (const char *[]){"x, y", "y, x"}, edit), "rows=1,cols=1", ERROR_INPUT),
        "k.ini:5: y is binding 0");
}

START_TEST(spirv_runs_whole_and_is_refused_cut_short)
{
    launcher *l = fixture_launcher(DEV_VULKAN);
    fixture_write_spirv("k.spv", fixture_edit(kernels[GLSL].source, "#include \"part.h\"", part(GLSL)), SPIRV_1_3);
    const char *manifest = fixture_edit(kernels[GLSL].manifest, "k.comp", "k.spv");
    kernel *k = fixture_load(manifest);
    ASSERT_PASSES(l, k, "rows=3,cols=5");
    ASSERT_CONTAINS(fixture_failure(l, fixture_load(fixture_edit(manifest, "-1.0\n", "-1.0\nentry = flip\n")),
                                    "rows=1,cols=1", ERROR_INPUT),
                    "k.ini:7: k.spv: ");

    g_autoptr(GBytes) whole = g_bytes_ref(g_array_index(k->files, kernel_file, 1).contents);
    for (size_t size = 0; size < g_bytes_get_size(whole); size += size % 4 ? 1 : 3) {
        g_autoptr(GBytes) start = g_bytes_new(g_bytes_get_data(whole, NULL), size);
        kernel_replace_file(k, 1, start);
        ASSERT_CONTAINS(fixture_failure(l, k, "rows=1,cols=1", ERROR_INPUT), "k.ini:3: k.spv: ");
    }
}

START_TEST(an_old_compiler_leaves_out_what_it_cannot_express)
{
    g_setenv("ASSAY_EXTRAS", test_scratch("none"), true);
    if (glsl_knows("GL_KHR_cooperative_matrix", NULL))
        test_skip("the system's shaderc knows cooperative matrices");
    ck_assert(glsl_knows("GL_KHR_shader_subgroup_basic", NULL));
    launcher *l = fixture_launcher(DEV_VULKAN);
    fixture_device(l)->features |= DEV_COOPERATIVE_MATRIX;
    const kernel *declared = load(GLSL, (const char *[]){"op =", "requires = cooperative_matrix\nop ="}, UNCHANGED);
    g_autoptr(GError) error = NULL;
    ck_assert(!kernel_runs_on(declared, fixture_device(l), &error) && error_is(error, ERROR_UNSUPPORTED));
    ASSERT_CONTAINS(error->message, "compiler lacks GL_KHR_cooperative_matrix");
    const kernel *silent =
        load(GLSL, UNCHANGED, (const char *[]){"GL_GOOGLE_include_directive", "GL_KHR_cooperative_matrix"});
    ck_assert_str_eq(fixture_failure(l, silent, "rows=1,cols=1", ERROR_UNSUPPORTED), error->message);
}

START_TEST(the_systems_compiler_serves_without_the_extras)
{
    g_setenv("ASSAY_EXTRAS", test_scratch("none"), true);
    g_setenv("XDG_CACHE_HOME", test_scratch("cache"), true);
    launcher *l = fixture_launcher(DEV_VULKAN);
    ASSERT_PASSES(l, load(GLSL, UNCHANGED, UNCHANGED), "rows=3,cols=5");
    const kernel *k = load(GLSL, UNCHANGED, (const char *[]){"x[i]", "x[jay]"});
    ASSERT_CONTAINS(fixture_failure(l, k, "rows=1,cols=1", ERROR_INPUT), "k.comp:8: error: 'jay'");
}

START_TEST(a_warm_cache_needs_no_compiler)
{
    g_setenv("XDG_CACHE_HOME", test_scratch("cache"), true);
    const char *source = "#version 450\nvoid main() {}\n";
    pid_t child = check_fork();
    if (child == 0)
        _exit(!glsl_compile(source, "a", SPIRV_1_3, NULL));
    int status = 1;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);

    g_autoptr(GBytes) cached = glsl_compile(source, "a", SPIRV_1_3, NULL);
    ck_assert(cached && !strstr(test_read("/proc/self/maps"), "libshaderc"));
    g_autoptr(GBytes) older = glsl_compile(source, "a", SPIRV_1_0, NULL);
    ck_assert(older && !g_bytes_equal(cached, older));
    ck_assert_str_eq(test_shell("ls cache/assay/spirv | wc -l").out, "2\n");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_kernel_that_agrees_runs, 0, TEST_APIS);
    tcase_add_loop_test(tests, a_compile_error_has_its_file_and_line, 0, TEST_APIS);
    tcase_add_loop_test(tests, a_disagreement_is_caught_before_a_launch, 0, TEST_APIS);
    tcase_add_loop_test(tests, a_sound_kernel_is_never_refused, 0, TEST_APIS);
    tcase_add_test(tests, a_shader_with_new_types_is_reflected);
    tcase_add_test(tests, spirv_runs_whole_and_is_refused_cut_short);
    tcase_add_test(tests, an_old_compiler_leaves_out_what_it_cannot_express);
    tcase_add_test(tests, the_systems_compiler_serves_without_the_extras);
    tcase_add_test(tests, a_warm_cache_needs_no_compiler);
}
