/* Edges: warnings, --strict and waivers. */
#include "faulty.h"

static const char SOURCE[] =
    "kernel void argmax(global const float *x, global uint *index, uint rows, uint cols) {\n"
    "    uint row = get_global_id(0), best = 0;\n"
    "    for (uint c = 0; c < cols; c++)\n"
    "        best = x[row * cols + c] >= x[row * cols + best] - SLACK ? c : best;\n"
    "    index[row] = best;\n"
    "}\n"
    "kernel void softmax(global const float *x, global float *y, global const float *mask, uint cols, uint masked) {\n"
    "    size_t at = get_global_id(0) * cols;\n"
    "    float top = -INFINITY, sum = 0;\n"
    "    for (uint c = 0; c < cols; c++)\n"
    "        top = fmax(top, x[at + c] + (masked ? mask[at + c] : 0));\n"
    "    for (uint c = 0; c < cols; c++)\n"
    "        sum += exp(x[at + c] + (masked ? mask[at + c] : 0) - top);\n"
    "    for (uint c = 0; c < cols; c++)\n"
    "        y[at + c] = exp(x[at + c] + (masked ? mask[at + c] : 0) - top) / (sum + SLACK);\n"
    "}\n"
    "kernel void negate(global const float *x, global float *y, uint count) {\n"
    "    float value = x[get_global_id(0)];\n"
    "    if (get_global_id(0) < count)\n"
    "        y[get_global_id(0)] = -value;\n"
    "}\n";

#define ARGMAX "op = argmax\nentry = argmax\nbindings = x, index\nparams = rows, cols\nlocal = 1\ngroups = rows\n"
#define SOFTMAX                                                                                                        \
    "op = softmax\nentry = softmax\nbindings = x, y, mask\nparams = cols, masked\nlocal = 1\ngroups = rows\n"
#define NEGATE                                                                                                         \
    "op = negate\nentry = negate\nbindings = x, y\nparams = rows * cols\nlocal = 64\ngroups = cdiv(rows * cols, 64)\n"
#define RUN "--kernel k.ini --device opencl --no-shrink "
#define MASKED "--no-sanitize --shape rows=19,cols=31,masked=1"

static void write_kernel(const char *keys, const char *slack)
{
    g_autofree char *source = g_strdup_printf("#define SLACK %s\n%s", slack, SOURCE);
    g_autofree char *manifest = g_strconcat("[kernel]\nsource = k.cl\n", keys, NULL);
    test_write("k.cl", source);
    test_write("k.ini", manifest);
}

static const struct {
    const char *keys, *slack, *options;
    int status;
    const char *text;
} checks[] = {
    {ARGMAX, "0", "--no-sanitize --shape rows=9,cols=200", 1, "edge      ties: of equal largest values"},
    {ARGMAX "waives = Ties, empty_rows\n", "0", "--no-sanitize --shape rows=9,cols=200 --strict", 0,
     "waives ties, empty_rows"},
    {ARGMAX "waives = ties\n", "0.01f", "--no-sanitize --shape rows=9,cols=200", 1, "waived    ties"},
    {ARGMAX "waives = empty_rows\n", "0", "--no-sanitize --shape rows=9,cols=200", 1, "edge      ties"},
    {SOFTMAX, "0", MASKED, 1, "edge      empty_rows"},
    {SOFTMAX "waives = empty_rows\n", "0", MASKED, 0, "WARNING  softmax:rows=19:cols=31:masked=1:hidden_values"},
    {SOFTMAX "waives = empty_rows\n", "0", MASKED " --strict", 1, "edge      hidden_values"},
    {SOFTMAX "waives = empty_rows, hidden_values\n", "0", MASKED " --strict", 0, " 0 failed, 0 skipped"},
    {SOFTMAX "waives = empty_rows, hidden_values\n", "0.01f", MASKED, 1, "outputs are past their bound"},
    {SOFTMAX "waives = hidden_values\n", "0", "--case softmax:rows=3:cols=9:masked=1:hidden_values:1", 3,
     "skip: the kernel waives hidden_values"},
    {NEGATE, "0", "--case negate:rows=1:cols=5:uniform:1", 0, "a read past the end of x, at k.cl:19"},
    {NEGATE, "0", "--case negate:rows=1:cols=5:uniform:1 --strict", 1, "edge      overread"},
    {NEGATE, "0", "--case negate:rows=1:cols=61:uniform:1 --strict", 0, "1 x sanitized"},
    {NEGATE "waives = overread\n", "0", "--case negate:rows=1:cols=5:uniform:1 --strict", 0, "1 x sanitized"},
};

START_TEST(a_waiver_gives_up_one_demand)
{
    write_kernel(checks[_i].keys, checks[_i].slack);
    test_output output = test_shell("assay check " RUN "%s", checks[_i].options);
    ASSERT_EXIT(output, checks[_i].status);
    ASSERT_CONTAINS(output.out, checks[_i].text);
}

START_TEST(an_unknown_edge_is_refused)
{
    write_kernel(ARGMAX "waives = tie\n", "0");
    test_output output = test_shell("assay check " RUN);
    ASSERT_EXIT(output, 2);
    ASSERT_CONTAINS(output.err, "k.ini:9");
    ASSERT_CONTAINS(output.err, "ties");
}

START_TEST(every_report_shows_warnings_and_waivers)
{
    write_kernel(SOFTMAX "waives = empty_rows\n", "0");
    g_autoptr(json_t) document = check_json(0, RUN MASKED " --junit out.xml");
    const json_t *warned = result_with(document, "edge", "hidden_values");
    ck_assert(json_is_true(json_object_get(warned, "warned")));
    ck_assert_str_eq(json_string_value(json_object_get(warned, "waives")), "empty_rows");
    ASSERT_EXIT(test_shell("%s --no-sanitize", json_string_value(json_object_get(warned, "replay"))), 1);
    ck_assert_int_eq(json_dump_file(document, test_scratch("out.json"), 0), 0);
    ASSERT_EXIT(test_shell("assay report out.json --output out.html"), 0);
    const char *const files[] = {"out.xml", "out.html"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        ASSERT_EXIT(test_shell("grep -qE 'waives empty_rows|>empty_rows<' %s && grep -qE 'WARNING|>hidden_values<' %s",
                               files[i], files[i]),
                    0);
}

START_TEST(a_strict_baseline_serves_a_plain_run)
{
    write_kernel(SOFTMAX "waives = empty_rows\n", "0");
    ASSERT_EXIT(test_shell("assay check " RUN MASKED " --strict --baseline b.csv --update-baseline"), 0);
    ASSERT_EXIT(test_shell("assay check " RUN MASKED " --baseline b.csv --update-baseline"), 0);
    ASSERT_CONTAINS(test_read(test_scratch("b.csv")), "hidden_values");
}

START_TEST(a_repro_of_an_edge_replays)
{
    write_kernel(SOFTMAX "waives = empty_rows\n", "0");
    ASSERT_EXIT(test_shell("assay check --kernel k.ini --device opencl " MASKED " --strict --repro r"), 1);
    ASSERT_CONTAINS(test_shell("cat r/README*").out, "--strict");
    ASSERT_EXIT(test_shell("assay check --replay r --device opencl --strict"), 1);
}

START_TEST(an_op_lists_its_edges)
{
    const char *listing = test_shell("assay list moe_route").out;
    ASSERT_CONTAINS(listing, "ties            fails");
    ASSERT_CONTAINS(listing, "underflow       warns");
    ASSERT_CONTAINS(test_shell("assay list rms_norm").out, "\n  unweighted_cl a workgroup");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_waiver_gives_up_one_demand, 0, G_N_ELEMENTS(checks));
    tcase_add_test(tests, an_unknown_edge_is_refused);
    tcase_add_test(tests, every_report_shows_warnings_and_waivers);
    tcase_add_test(tests, a_strict_baseline_serves_a_plain_run);
    tcase_add_test(tests, a_repro_of_an_edge_replays);
    tcase_add_test(tests, an_op_lists_its_edges);
}
