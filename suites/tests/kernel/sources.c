/* How a manifest finds its parts and its sources, and what is done to them before a compiler sees them. */
#include "fixture.h"
#include "kernel/expanded.h"

static const char BASE[] = "[kernel]\n"
                           "op = softmax\n"
                           "source = k.comp\n"
                           "bindings = x, y\n"
                           "params = rows, cols\n"
                           "groups = rows\n"
                           "defines = A\n"
                           "where = cols % 2 == 0\n"
                           "[tune]\n"
                           "N = 1, 2\n";
static const char SOURCE[] = "#version 450\nvoid main() {}\n";

/* The export loads with no root and no other folder, as the same kernel. */
static void assert_exports(const kernel *k)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = kernel_export(k, test_scratch("exported"), &error);
    REQUIRE(path, error);
    g_unsetenv(KERNEL_ROOT_VARIABLE);
    ASSERT_EXIT(test_shell("find . -mindepth 1 -maxdepth 1 ! -name exported -exec rm -r {} +"), 0);
    g_autoptr(kernel) again = kernel_load(path, &error);
    REQUIRE(again, error);
    ck_assert_str_eq(again->hash, k->hash);
}

START_TEST(a_manifest_means_the_same_in_parts)
{
    test_write("parts/base.inc", BASE);
    test_write("parts/k.comp", SOURCE);
    test_write("parts/more.inc", "[kernel]\ninclude = base.inc\ngroups = 7\n[tune]\nM = 3\n");
    const kernel *whole = fixture_load("[kernel]\nop = softmax\nsource = parts/k.comp\nbindings = x, y\n"
                                       "params = rows, cols\ngroups = 9\ndefines = A, B\n"
                                       "where = (cols % 2 == 0) && (rows > 1)\n[tune]\nN = 1, 2\nM = 3\n");
    const kernel *k = fixture_load("[kernel]\ngroups = 9\ninclude = parts/more.inc\ndefines += B\nwhere += rows > 1\n");
    ck_assert_str_eq(k->hash, whole->hash);
    ck_assert_str_eq(k->name, "k");
    assert_exports(k);
}

START_TEST(a_pass_adds_to_what_it_inherits)
{
    test_write("base.inc", BASE);
    test_write("k.comp", SOURCE);
    const kernel *k = fixture_load("[kernel]\ninclude = base.inc\n[pass]\ndefines += B\n[pass]\n");
    ck_assert_uint_eq(k->manifest->passes[0].defines.count, 2);
    ck_assert_uint_eq(k->manifest->passes[1].defines.count, 1);
    assert_exports(k);
}

START_TEST(a_name_stands_for_its_expression)
{
    test_write("base.inc", fixture_edit(BASE, "[tune]", "[let]\nblocks = cdiv(cols, A)\nA = 1\n[tune]"));
    test_write("k.comp", SOURCE);
    const kernel *whole = fixture_load("[kernel]\ninclude = base.inc\ngroups = (cdiv(cols, (N + 1))) * rows\n"
                                       "defines = A, B=(N + 1)\n");
    const kernel *k = fixture_load("[kernel]\ninclude = base.inc\ngroups = blocks * rows\ndefines += B=A\n"
                                   "[let]\nA = N + 1\nunused = x_stride\n");
    ck_assert_str_eq(k->hash, whole->hash);
    ck_assert_uint_eq(k->contract.named, whole->contract.named);
    assert_exports(k);
}

START_TEST(a_name_serves_in_views_and_bindings)
{
    static const char MANIFEST[] = "[kernel]\nop = gemv_q4_0\nsource = k.comp\ngroups = m\n"
                                   "bindings = tiled, x, y, zeros(bytes)\n[views]\ntiled = w, tile(height)\n"
                                   "[let]\nbytes = 4 * m\nheight = 8\n";
    test_write("k.comp", SOURCE);
    const kernel_manifest *manifest = fixture_load(MANIFEST)->manifest;
    ck_assert_str_eq(manifest->views[0]->tile.text, "(8)");
    ck_assert_str_eq(manifest->passes[0].bindings[3].zeros->text, "((4 * m))");
}

static const struct {
    const char *old, *replacement, *own, *message;
} refusals[] = {
    {"x, y", "x, z", "", "base.inc:4: unknown operand 'z'"},
    {"groups =", "groups", "", "base.inc:6: expected 'key = value'"},
    {"[tune]", "[tuna]", "", "base.inc:9: unknown section"},
    {"[tune]", "[tune]\n[tune]", "", "base.inc:10: [tune] has begun already"},
    {"k.comp", "gone.comp", "", "base.inc:3: "},
    {"k.comp", "$ROOT/k.comp", "", "base.inc:3: $ROOT/k.comp needs a root: give --root DIR"},
    {"defines = A", "include = gone.inc", "", "base.inc:7: "},
    {"defines = A", "include = ./k.ini", "", "base.inc:7: the includes go round in a circle, back to k.ini"},
    {"defines = A", "include = base.inc", "", "base.inc:7: the includes go round in a circle, back to base.inc"},
    {"[tune]", "[let]\na = b\nb = a\n[tune]", "", "base.inc:10: the names go round in a circle"},
    {"[tune]", "[let]\ncols = 1\n[tune]", "", "base.inc:10: 'cols' cannot name an expression"},
    {"[tune]", "[let]\neps = 1\nscale = 1\n[tune]", "", "base.inc:11: 'scale' cannot name an expression"},
    {"[tune]", "[let]\nroom = 1\n[scratch]\nroom = 4\n[tune]", "", "base.inc:10: 'room' cannot name an expression"},
    {"k.comp", ".", "", "base.inc:3: cannot read .: "},
    {"[tune]", "[let]\na = colz\n[tune]", "", "base.inc:10: unknown variable 'colz'"},
    {"", "",
     "[let]\na = b+b+b+b+b+b+b+b\nb = c+c+c+c+c+c+c+c\nc = d+d+d+d+d+d+d+d\nd = e+e+e+e+e+e+e+e\n"
     "e = f+f+f+f+f+f+f+f\nf = rows\n",
     "k.ini:4: the names expand past"},
    {"", "", "groups = colz\n", "k.ini:3: "},
    {"", "", "params += colz\n", "k.ini:3, which adds to base.inc:5: "},
    {"", "", "include_dirs = nowhere\n", "k.ini:3: nowhere is not a folder"},
    {"", "", "prelude = gone.glsl\n", "k.ini:3: "},
    {"k.comp", "k.spv", "prelude = k.comp\ndefines =\n", "k.ini:3: SPIR-V takes no prelude"},
};

START_TEST(an_error_names_the_file_that_holds_it)
{
    g_unsetenv(KERNEL_ROOT_VARIABLE);
    test_write("base.inc", fixture_edit(BASE, refusals[_i].old, refusals[_i].replacement));
    test_write("k.comp", SOURCE);
    test_write("k.spv", "");
    g_autofree char *own = g_strconcat("[kernel]\ninclude = base.inc\n", refusals[_i].own, NULL);
    const char *message = fixture_refusal(own);
    ck_assert_msg(g_str_has_prefix(message, refusals[_i].message), "%s", message);
}

/* Files 0 to 40, of which each includes the next twice. In the pattern, @ is a file's number and ^ the next one's. */
static void write_doubling(const char *pattern)
{
    for (int level = 0; level < 40; level++) {
        g_autofree char *name = g_strdup_printf("%d", level), *next = g_strdup_printf("%d", level + 1);
        g_autoptr(GString) text = g_string_new(pattern);
        g_string_replace(text, "@", name, 0);
        g_string_replace(text, "^", next, 0);
        test_write(name, text->str);
    }
    test_write("40", "");
    test_write("k.comp", "#version 450\n#include \"0\"\n");
}

START_TEST(includes_without_end_are_refused)
{
    write_doubling("[kernel]\ninclude = ^, ^\n");
    ASSERT_CONTAINS(fixture_refusal("[kernel]\ninclude = 0\n"), ":2: a manifest may include others 64 times");
    write_doubling("#include \"^\"\n#include \"^\"\n");
    ASSERT_CONTAINS(fixture_refusal(BASE), "the includes expand without end");
}

START_TEST(guards_end_includes)
{
    write_doubling("#pragma once\n#include \"^\"\n#include \"^\"\n#include \"0\"\n");
    fixture_load(BASE);
    write_doubling("\n#ifndef G@\n#define G@\n#include \"^\"\n#include \"^\"\n#include \"0\"\n#endif\n\n");
    fixture_load(BASE);
}

START_TEST(sources_lie_under_a_root)
{
    test_write("tree/src/k.comp", "#version 450\n#include \"near.h\"\n#include \"far.h\"\n");
    test_write("tree/src/near.h", "int near;\n");
    test_write("tree/inc/near.h", "int shadowed;\n");
    test_write("tree/inc/far.h", "int far;\n");
    g_setenv(KERNEL_ROOT_VARIABLE, "tree", true);
    const kernel *k = fixture_load(fixture_edit(BASE, "k.comp", "$ROOT/src/k.comp\ninclude_dirs = ., ${ROOT}/inc"));
    ck_assert_uint_eq(k->files->len, 4);
    ASSERT_CONTAINS(g_array_index(k->files, kernel_file, 2).path, "tree/src/near.h");
    assert_exports(k);
}

/* As in the first release, a file is not included from within itself. */
START_TEST(a_circle_of_includes_needs_no_guard)
{
    test_write("k.comp", "#version 450\n#include \"a.h\"\n#include \"k.comp\"\nvoid main() {}\n");
    test_write("a.h", "#include \"b.h\"\nint a;\n");
    test_write("b.h", "#include \"a.h\"\nint b;\n");
    g_autofree char *text = expanded_text(fixture_load(BASE), 1, NULL);
    ck_assert_str_eq(text, "#version 450\nint b;\nint a;\nvoid main() {}\n");
}

START_TEST(a_file_is_included_as_often_as_it_counts)
{
    enum { COPIES = 5000 };
    g_autoptr(GString) source = g_string_new("#version 450\n");
    for (int i = 0; i < COPIES; i++)
        g_string_append(source, "#undef STEP\n#include \"step.h\"\n");
    test_write("k.comp", source->str);
    test_write("step.h", "#ifndef STEP\n#define STEP\nn++;\n#endif\n");
    g_autofree char *text = expanded_text(fixture_load(BASE), 1, NULL);
    g_auto(GStrv) between = g_strsplit(text, "n++;", -1);
    ck_assert_uint_eq(g_strv_length(between), COPIES + 1);
}

static const char *const examples[][2] = {{"glsl", "vulkan"}, {"opencl", "opencl"}, {"wgsl", "webgpu"}};

/* Puts a starter for softmax under tree/, and a manifest with those keys in k.ini. Returns the source's path. */
static const char *write_starter(int language, const char *keys)
{
    static const char *const sources[] = {"tree/softmax.comp", "tree/softmax.cl", "tree/softmax.wgsl"};
    if (language == 2)
        test_api(DEV_WEBGPU);
    ASSERT_EXIT(test_shell("assay new softmax --lang %s -o tree", examples[language][0]), 0);
    g_autofree char *manifest = g_strconcat("[kernel]\ninclude = $ROOT/softmax.ini\n", keys, NULL);
    test_write("k.ini", manifest);
    return sources[language];
}

static test_output check(int language, const char *options)
{
    return test_shell("assay check --root tree --kernel k.ini --device %s --shape rows=2,cols=9 --cases 6 %s",
                      examples[language][1], options);
}

START_TEST(a_prelude_serves_every_language)
{
    static const char *const preludes[] = {"#define power(v) exp(v)\n", "#define power(v) exp(v)\n",
                                           "fn power(v: f32) -> f32 { return exp(v); }\n"};
    const char *source = write_starter(_i, "prelude = first.h\n");
    ASSERT_EXIT(test_shell("sed -i 's/exp(/power(/' %s", source), 0);
    test_write("first.h", preludes[_i]);
    ASSERT_EXIT(check(_i, ""), 0);

    test_write("first.h", fixture_edit(preludes[_i], "exp(v)", "exp2(v)"));
    test_output wrong = check(_i, "--repro repro");
    ASSERT_EXIT(wrong, 1);
    ASSERT_CONTAINS(wrong.out, "--root tree");

    test_write("first.h", preludes[_i]);
    ASSERT_EXIT(test_shell("sed -i '3i wrong wrong;' %s", source), 0);
    g_autofree char *place = g_strconcat(source, ":3", NULL);
    test_output broken = check(_i, "");
    ASSERT_EXIT(broken, 2);
    ASSERT_CONTAINS(broken.err, place);
    test_write("first.h", "\nwrong wrong;\n");
    ASSERT_CONTAINS(check(_i, "").err, "first.h:2");
    ASSERT_EXIT(test_shell("rm -r tree first.h && assay check --replay repro"), 1);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_manifest_means_the_same_in_parts);
    tcase_add_test(tests, a_pass_adds_to_what_it_inherits);
    tcase_add_test(tests, a_name_stands_for_its_expression);
    tcase_add_test(tests, a_name_serves_in_views_and_bindings);
    tcase_add_loop_test(tests, an_error_names_the_file_that_holds_it, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, includes_without_end_are_refused);
    tcase_add_test(tests, guards_end_includes);
    tcase_add_test(tests, a_circle_of_includes_needs_no_guard);
    tcase_add_test(tests, a_file_is_included_as_often_as_it_counts);
    tcase_add_test(tests, sources_lie_under_a_root);
    tcase_add_loop_test(tests, a_prelude_serves_every_language, 0, G_N_ELEMENTS(examples));
}
