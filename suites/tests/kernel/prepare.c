/* Named constants, the preprocessor and WGSL's directives, on devices. */
#include "fixture.h"

enum { GLSL, OPENCL, WGSL };
static const struct {
    dev_api api;
    const char *manifest, *example, *file;
} starters[] = {
    {DEV_VULKAN, "softmax/glsl.ini", "softmax/softmax.comp", "softmax.comp"},
    {DEV_OPENCL, "softmax/opencl.ini", "softmax/softmax.cl", "softmax.cl"},
    {DEV_WEBGPU, "softmax/wgsl.ini", "softmax/softmax.wgsl", "softmax.wgsl"},
};
static const char SHAPE[] = "rows=70,cols=5";

/* The example of softmax, whose manifest gets those keys from line 2. `edits` are pairs, and end with NULL. */
static kernel *load(int language, const char *keys, const char *const *edits)
{
    const char *source = fixture_example(starters[language].example);
    for (; *edits; edits += 2)
        source = fixture_edit(source, edits[0], edits[1]);
    test_write(starters[language].file, source);
    g_autofree char *head = g_strconcat("[kernel]\n", keys, "\n", NULL);
    return fixture_load(fixture_edit(fixture_example(starters[language].manifest), "[kernel]\n", head));
}

#define EDITS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ASSERT_REFUSED(l, k, message) ASSERT_CONTAINS(fixture_failure(l, k, SHAPE, ERROR_INPUT), message)
#define ASSERT_WRONG(l, k) ck_assert_int_eq(fixture_judge(l, k, SHAPE).status, STATUS_WRONG)

START_TEST(a_specialisation_constant_is_set_by_its_name)
{
    launcher *l = fixture_launcher(DEV_VULKAN);
    const char *declarations = "layout(constant_id = 7) const uint START = 2;\n"
                               "layout(constant_id = 3) const float GAIN = 2;\n"
                               "layout(constant_id = 1) const bool IDLE = true;\nvoid main()";
    const char *const *edits =
        EDITS("void main()", declarations, "float sum = 0;", "float sum = IDLE ? 9 : START + GAIN - 1;");
    ASSERT_PASSES(l, load(GLSL, "constants = START=cols - 5, GAIN=1, IDLE=false", edits), SHAPE);
    ASSERT_PASSES(l, load(GLSL, "constants = 7=0, GAIN=1.0, 1=0", edits), SHAPE);
    ASSERT_WRONG(l, load(GLSL, "constants = START=1, GAIN=1, IDLE=0", edits));
    ASSERT_REFUSED(l, load(GLSL, "constants = STAR=0", edits),
                   "k.ini:2: softmax.comp: unknown specialisation constant");
    ASSERT_REFUSED(l, load(GLSL, "constants = START=0.5", edits), "'0.5' is a float, but START is not");
    ASSERT_REFUSED(l, load(GLSL, "constants = START=0, 7=0", edits), "constant 7 is set twice");
}

START_TEST(an_override_is_set_by_its_name_or_its_id)
{
    launcher *l = fixture_launcher(DEV_WEBGPU);
    const char *declarations = "override WIDTH: u32; @id(4) override GAIN = 2.0; override SHIFT: i32 = 5;\n"
                               "@compute @workgroup_size(2 * WIDTH)";
    const char *const *edits =
        EDITS("@compute @workgroup_size(64)", declarations, "var sum = 0.0;", "var sum = GAIN + f32(SHIFT);");
    ASSERT_PASSES(l, load(WGSL, "constants = WIDTH=32, GAIN=1, SHIFT=-1\nlocal = 64", edits), SHAPE);
    ASSERT_PASSES(l, load(WGSL, "constants = WIDTH=32, 4=-5.0", edits), SHAPE);
    ASSERT_WRONG(l, load(WGSL, "constants = WIDTH=32", edits));
    ASSERT_REFUSED(l, load(WGSL, "constants = WIDTH=16\nlocal = 64", edits), "declares 32 x 1 x 1");
    ASSERT_REFUSED(l, load(WGSL, "constants = GAIN=1", edits),
                   "k.ini:2: softmax.wgsl needs a value for its override WIDTH");
    ASSERT_REFUSED(l, load(WGSL, "constants = WIDHT=1", edits), "k.ini:2: softmax.wgsl: unknown override 'WIDHT'");
    ASSERT_REFUSED(l, load(WGSL, "constants = WIDTH=1.5", edits), "is a float, but WIDTH is u32");
    ASSERT_REFUSED(l, load(WGSL, "constants = 4=1, GAIN=1", edits), "GAIN is set twice");
}

START_TEST(a_binding_may_be_worked_out)
{
    launcher *l = fixture_launcher(DEV_WEBGPU);
    const char *const *edits = EDITS("@group(0) @binding(2)", "const NEXT = FIRST + 1u; const FIRST = u32(0);\n"
                                                              "@group(FIRST) @binding(NEXT + 1)");
    ASSERT_PASSES(l, load(WGSL, "", edits), SHAPE);
    ASSERT_REFUSED(l, load(WGSL, "", EDITS("@binding(2)", "@binding(2 + 1)")), "k.ini:");
}

static const char CONDITIONAL[] = "#if defined(TYPE_F32) || !defined(ASSAY_WEBGPU)\n#error wrong macros\n#endif\n"
                                  "#ifdef FAST\n#define POWER(v) \\\n exp2(v)\n#else\n#define POWER exp\n#endif\n"
                                  "#include \"part.tmpl\"\nstruct Params";

START_TEST(wgsl_goes_through_the_preprocessor)
{
    launcher *l = fixture_launcher(DEV_WEBGPU);
    test_write("part.tmpl", "/* it's /* nested */ */\n#define SLOT 1\n#undef REAL\n#define REAL \\\n "
                            "i32\n\n\n\n\n\n\n\n\nconst linux = 1;\n");
    const char *edits[] = {"struct Params",
                           CONDITIONAL,
                           "x: array<f32>",
                           "x: array<REAL>",
                           "@binding(2)",
                           "@binding(SLOT + 1)",
                           "sum += exp(",
                           "sum += POWER(",
                           "",
                           "",
                           NULL};
    ASSERT_PASSES(l, load(WGSL, "preprocess = true\ndefines = REAL=f32", edits), SHAPE);
    ASSERT_WRONG(l, load(WGSL, "preprocess = true\ndefines = REAL=f32, FAST", edits));
    ASSERT_REFUSED(l, load(WGSL, "preprocess = true\ndefines = REAL=f32, TYPE_F32", edits), "softmax.wgsl:3:");
    ASSERT_REFUSED(l, load(WGSL, "preprocess = true\ndefines = REAL=none", edits), "softmax.wgsl:14:");
    edits[8] = "var sum = 0.0;";
    edits[9] = "var sum = missing;";
    ASSERT_REFUSED(l, load(WGSL, "preprocess = true\ndefines = REAL=f32", edits), "softmax.wgsl:28:");
    edits[9] = "\n#include <part.tmpl>\n";
    ASSERT_REFUSED(l, load(WGSL, "preprocess = true", edits), "softmax.wgsl:29: an include must read");
}

START_TEST(preprocessed_wgsl_is_mutated_where_it_is_live)
{
    test_api(DEV_WEBGPU);
    load(WGSL, "preprocess = true\ndefines = ON",
         EDITS("var sum = 0.0;", "var sum = 0.0;\n#ifdef ON\nsum = sum * 3.0;\n#else\nsum = sum * 5.0;\n#endif"));
    test_output listed = test_shell("assay mutate --kernel k.ini --device webgpu --list");
    ASSERT_EXIT(listed, 0);
    ASSERT_CONTAINS(listed.out, "sum * 3.0");
    ck_assert_ptr_null(strstr(listed.out, "5.0"));
}

START_TEST(macros_without_end_are_refused)
{
    launcher *l = fixture_launcher(starters[_i].api);
    g_autoptr(GString) bomb = g_string_new(_i != GLSL ? "#define M0\n" : "#define M0 a_rather_long_word\n");
    for (int level = 1; level <= 40; level++)
        g_string_append_printf(bomb, "#define M%d M%d M%d\n", level, level - 1, level - 1);
    test_write("bomb.h", g_string_append(bomb, _i == WGSL ? "#if M40\n#endif\n" : "M40\n\nM1\n")->str);
    ASSERT_REFUSED(l, load(_i, "preprocess = true\nprelude = bomb.h", EDITS("", "")),
                   "bomb.h:42: its macros expand without end");
}

START_TEST(an_extension_excuses_only_the_errors_of_its_own_use)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    if (fixture_device(l)->features & DEV_F16)
        test_skip("this driver has cl_khr_fp16");
    test_write("halves.h", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    const kernel *k =
        load(OPENCL, "prelude = halves.h", EDITS("__kernel", "int f(void) { return half_way; }\n__kernel"));
    ASSERT_REFUSED(l, k, "half_way");
    k = load(OPENCL, "prelude = halves.h",
             EDITS("__kernel", "int f(void) { half4 h = 1; return h.x + gone; }\n__kernel"));
    ASSERT_CONTAINS(fixture_failure(l, k, SHAPE, ERROR_UNSUPPORTED), "lacks f16");
}

START_TEST(wgsl_has_subgroups_and_halves)
{
    launcher *l = fixture_launcher(DEV_WEBGPU);
    static const char *const directives[] = {"enable subgroups;\nenable f16;\nstruct", "enable subgroups, f16;\nstruct",
                                             "enable f16,\n subgroups;\ndiagnostic(off, subgroup_uniformity);\nstruct"};
    test_write("first.wgsl", "const NONE = 0u;\n");
    for (size_t i = 0; i < G_N_ELEMENTS(directives); i++) {
        const kernel *k =
            load(WGSL, "prelude = first.wgsl",
                 EDITS("struct", directives[i], "    if (id.x", "    let zero = f16(subgroupAdd(NONE));\n    if (id.x",
                       "var sum = 0.0;", "var sum = f32(zero);"));
        ASSERT_PASSES(l, k, SHAPE);
    }
    const kernel *foreign = load(WGSL, "", EDITS("struct", "enable chromium_experimental_subgroup_matrix;\nstruct"));
    ASSERT_CONTAINS(fixture_failure(l, foreign, SHAPE, ERROR_UNSUPPORTED), "wgpu lacks chromium_experimental");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_specialisation_constant_is_set_by_its_name);
    tcase_add_test(tests, an_override_is_set_by_its_name_or_its_id);
    tcase_add_test(tests, a_binding_may_be_worked_out);
    tcase_add_test(tests, wgsl_goes_through_the_preprocessor);
    tcase_add_test(tests, preprocessed_wgsl_is_mutated_where_it_is_live);
    tcase_add_loop_test(tests, macros_without_end_are_refused, 0, G_N_ELEMENTS(starters));
    tcase_add_test(tests, an_extension_excuses_only_the_errors_of_its_own_use);
    tcase_add_test(tests, wgsl_has_subgroups_and_halves);
}
