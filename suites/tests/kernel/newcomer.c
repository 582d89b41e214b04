/* Kernels from outside, through the assay binary. */
#include <jansson.h>

#include "fixture.h"
#include "kernel/language.h"

/* Runs `assay check` and returns its JSON. */
static json_t *check(const char *arguments, int status)
{
    test_output run = test_shell("assay check %s --json -", arguments);
    ASSERT_EXIT(run, status);
    json_t *document = json_loads(run.out, 0, NULL);
    ck_assert_msg(document, "not JSON: %.300s", run.out);
    return document;
}

static json_int_t count_of(const json_t *document, const char *what)
{
    return json_integer_value(json_object_get(json_object_get(document, "summary"), what));
}

/* A plain kernel meets two limits of a software driver: on its loops, and on its grid. */
static void assert_only_limits_skip(const json_t *document)
{
    size_t i = 0;
    json_t *result = NULL;
    json_array_foreach(json_object_get(document, "results"), i, result) {
        if (!g_str_equal(json_string_value(json_object_get(result, "status")), "skip"))
            continue;
        const char *reason = json_string_value(json_object_get(result, "message"));
        ck_assert_msg(strstr(reason, "loop limit") || strstr(reason, "past the device's 65535"), "%s", reason);
    }
}

static void assert_passes(const char *arguments, int least)
{
    json_auto_t *document = check(arguments, 0);
    ck_assert_int_ge(count_of(document, "pass"), least);
    assert_only_limits_skip(document);
}

static const char *const core_ops[] = {"gemv_q4_0", "softmax", "rope", "moe_combine", "attention"};

static const struct {
    const char *language;
    dev_api api;
    const char *options;
    int least;
} languages[] = {
    {"glsl", DEV_VULKAN, "", 200}, {"opencl", DEV_OPENCL, "", 200}, {"wgsl", DEV_WEBGPU, "--cases 20", 15}};

START_TEST(a_plain_kernel_passes)
{
    const char *op = core_ops[_i / G_N_ELEMENTS(languages)];
    size_t language = _i % G_N_ELEMENTS(languages);
    test_output made = test_shell("assay new %s --lang %s -o 'my kernels'", op, languages[language].language);
    ASSERT_EXIT(made, 0);
    const char *printed = strstr(made.out, "assay check ");
    ck_assert(printed);
    g_autofree char *kernel_option = g_strchomp(g_strdup(printed + strlen("assay check ")));
    g_autofree char *arguments = g_strdup_printf("%s --device %s:0 %s", kernel_option,
                                                 test_api(languages[language].api), languages[language].options);
    json_auto_t *document = check(arguments, 0);
    ck_assert_int_ge(count_of(document, "pass"), languages[language].least);
    assert_only_limits_skip(document);
}

static const struct {
    const char *language;
    dev_api api;
    const char *native[2], *foreign; /* patterns */
} starters[] = {
    {.language = "glsl",
     .api = DEV_VULKAN,
     .native = {"^#version 450\\n", "\\nlayout\\([^)]*\\) [a-z ]*buffer "},
     .foreign = "#include|INPUT|OUTPUT|REDUCTION|OPENCL|get_(local|global)_id|global const"},
    {.language = "opencl",
     .api = DEV_OPENCL,
     .native = {"kernel void \\w+\\((__)?global ", "get_(global|group)_id\\(0\\)"},
     .foreign = "#include|INPUT|OUTPUT|REDUCTION|LOAD|VULKAN|vec[24]|lane\\(|gl_|layout\\("},
};

static void assert_native_starter_passes(const op_def *op, size_t row)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) written = kernel_write_starter(op, starters[row].language, test_scratch(op->name), &error);
    const char *manifest = written ? written[0] : NULL;
    g_autoptr(kernel) k = manifest ? kernel_load(manifest, &error) : NULL;
    REQUIRE(k, error);
    ck_assert(k->contract.op == op && g_str_equal(k->language->word, starters[row].language));
    ck_assert_str_eq(k->name, "mine");
    ck_assert_uint_eq(g_strv_length(written), 2);

    const char *path = written[1], *source = test_read(path);
    for (size_t i = 0; i < G_N_ELEMENTS(starters[row].native); i++)
        ck_assert_msg(g_regex_match_simple(starters[row].native[i], source, 0, 0), "%s lacks %s", path,
                      starters[row].native[i]);
    ck_assert_msg(!g_regex_match_simple(starters[row].foreign, source, 0, 0), "%s is not native", path);

    g_autofree char *arguments =
        g_strdup_printf("--kernel '%s' --device %s:0 --cases 3", manifest, test_api(starters[row].api));
    json_auto_t *document = check(arguments, 0);
    ck_assert_int_gt(count_of(document, "pass"), 0);
}

START_TEST(every_op_has_a_native_starter_that_passes)
{
    /* PoCL and Oclgrind take seconds for each, and both languages come from one source. */
    bool takes_all = test_has_time() || starters[_i].api != DEV_OPENCL;
    size_t count = 0;
    for (const op_def *const *op = op_all(); *op; op++)
        if (!(*op)->fused && (takes_all || count++ % 4 == 0))
            assert_native_starter_passes(*op, _i);
}

START_TEST(new_never_overwrites)
{
    ASSERT_EXIT(test_shell("assay new add && assay new multiply"), 0);
    assert_passes("--kernel add.ini --device vulkan:0 --cases 3", 3);
    test_write("rope.comp", "precious");
    test_output refused = test_shell("assay new rope");
    ASSERT_EXIT(refused, 2);
    ASSERT_CONTAINS(refused.err, "rope.comp exists already");
    ck_assert_str_eq(test_shell("cat rope.*").out, "precious");

    refused = test_shell("assay new negate --lang wgsl");
    ASSERT_EXIT(refused, 2);
    ASSERT_CONTAINS(refused.err, "no starter for negate in WGSL");
}

static const char ROWS8[] = "[kernel]\nname = rows8\nop = gemv_q4_0\nsource = fast.wgsl\nentry = gemv_q4_0_fast\n"
                            "bindings = w, x, y, params\nparams = m, k, 0, 0\n"
                            "groups = min(cdiv(m, 8), 65535), cdiv(cdiv(m, 8), 65535)\nwhere = k % 32 == 0\n";

START_TEST(an_engines_wgsl_passes_unchanged_and_fails_with_one_constant_altered)
{
    test_api(DEV_WEBGPU);
    const char *source = test_read(test_shared("originals/gemv_q4_0_fast.wgsl"));
    test_write("fast.wgsl", source);
    test_write("k.ini", ROWS8);
    assert_passes("--kernel k.ini --device webgpu:0", 200);
    assert_passes("--kernel k.ini --device webgpu:0 --shape m=600000,k=32 --cases 1", 1);

    test_write("fast.wgsl", fixture_edit(source, "a11_0 / 4096.0f", "a11_0 / 2048.0f"));
    json_auto_t *document = check("--kernel k.ini --device webgpu:0 --cases 5", 1);
    ck_assert_int_gt(count_of(document, "fail"), 0);
}

/* Joins the string literals that a C file gives a variable. */
static void cut_out(const char *variable, const char *path)
{
    g_autofree char *start = g_strdup_printf("%s =\n", variable);
    const char *at = strstr(test_read(test_shared("originals/run_gpu.c.txt")), start);
    ck_assert(at);
    g_autoptr(GString) shader = g_string_new(NULL);
    while (*(at += strcspn(at, "\";")) == '"') {
        g_autofree char *literal = g_strndup(at + 1, strcspn(at + 1, "\""));
        g_autofree char *text = g_strcompress(literal);
        g_string_append(shader, text);
        at += strlen(literal) + 2;
    }
    test_write(path, shader->str);
}

START_TEST(an_engines_es_shaders_pass_unchanged)
{
    cut_out("shader_matmul", "matmul.comp");
    test_write("matmul.ini", "[kernel]\nop = gemv\nsource = matmul.comp\nbindings = x, w, y\n"
                             "uniforms = n, x_offset, w_offset\nparams = k, x_offset, w_offset\ngroups = m\n");
    assert_passes("--kernel matmul.ini --device gles:0", 40);

    cut_out("shader_transformer_silu_and_mulW3", "silu.comp");
    test_write("silu.ini", "[kernel]\nop = silu_mul\nsource = silu.comp\nbindings = gate=y, up\n"
                           "groups = rows * cols\nwhere = rows * cols <= 65535\n");
    assert_passes("--kernel silu.ini --device gles:0", 20);
}

static json_t *results_of(const char *folder, const char *manifest)
{
    g_autofree char *source = g_build_filename(folder, "rope.comp", NULL);
    g_autofree char *path = g_build_filename(folder, "k.ini", NULL);
    test_write(source, fixture_example("rope/rope.comp"));
    test_write(path, manifest);
    g_autofree char *arguments = g_strdup_printf("--kernel '%s' --device vulkan:0 --cases 5", path);
    json_auto_t *document = check(arguments, 0);
    json_t *verdicts = json_array(), *result = NULL;
    size_t i = 0;
    json_array_foreach(json_object_get(document, "results"), i, result) {
        for (const char *const *key = (const char *const[]){"case", "kernel", "status", "max_ulp", NULL}; *key; key++)
            ck_assert_int_eq(json_array_append(verdicts, json_object_get(result, *key)), 0);
    }
    return verdicts;
}

START_TEST(a_manifest_from_another_editor_gives_the_same_results)
{
    json_auto_t *plain = results_of("plain", fixture_example("rope/glsl.ini"));
    json_auto_t *other =
        results_of("mes noyaux \u00e9t\u00e9",
                   "\xEF\xBB\xBF[Kernel]\r\n Name = \"plain\"\r\nOP=rope \r\n  Source = 'rope.comp'\r\n"
                   "Bindings = x ,table,  y ; three\r\n\tparams\t= \"n_heads, head_dim, half_split\"\r\n"
                   "Groups = cdiv(n_heads*head_dim/2, 64), n_tokens\r\nHandles = pos,base , scaled");
    ck_assert(json_array_size(plain) > 0 && json_equal(plain, other));
}

static const char *const mistakes[][3] = {
    {"params", "parms", "k.ini:6: unknown key 'parms': did you mean 'params'?"},
    {"x, table", "x, tabel", "k.ini:5: unknown operand 'tabel': did you mean 'table'?"},
    {"/ 2", "/ 0", "k.ini:7: division by zero"},
    {"/ 2", "/ (n_heads - n_heads)", "k.ini:7: at n_tokens="},
    {"x, table, y", "y, table, x", "k.ini:5: y is binding 0"},
    {"params", "defines = pairs=1.0.0\nparams", "rope.comp:"},
};

START_TEST(a_mistake_is_exit_2_with_its_line)
{
    test_write("rope.comp", fixture_example("rope/rope.comp"));
    test_write("k.ini", fixture_edit(fixture_example("rope/glsl.ini"), mistakes[_i][0], mistakes[_i][1]));
    test_output run = test_shell("assay check --kernel k.ini --device vulkan:0");
    ASSERT_EXIT(run, 2);
    ASSERT_CONTAINS(run.err, mistakes[_i][2]);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_plain_kernel_passes, 0, G_N_ELEMENTS(core_ops) * G_N_ELEMENTS(languages));
    tcase_add_loop_test(tests, every_op_has_a_native_starter_that_passes, 0, G_N_ELEMENTS(starters));
    tcase_add_test(tests, new_never_overwrites);
    tcase_add_test(tests, an_engines_wgsl_passes_unchanged_and_fails_with_one_constant_altered);
    tcase_add_test(tests, an_engines_es_shaders_pass_unchanged);
    tcase_add_test(tests, a_manifest_from_another_editor_gives_the_same_results);
    tcase_add_loop_test(tests, a_mistake_is_exit_2_with_its_line, 0, G_N_ELEMENTS(mistakes));
}
