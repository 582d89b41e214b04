/* Kernels of an op that the user has composed, through every command. */
#include "faulty.h"

#define QUICK "--kernel opencl.ini --device opencl --no-sanitize "

/* `edit` is a command of sed for the source. */
static void copy_example(const char *edit)
{
    ASSERT_EXIT(test_shell("cp %s/* . && sed -i '%s' add_norm_quantize.cl",
                           test_source("docs/examples/add_norm_quantize"), edit),
                0);
}

#define NO_RESIDUAL_IN_NORM "s/squares += h.i. . h.i./squares += x[i] * x[i]/"

static const struct {
    const char *edit, *shape;
} faults[] = {
    {NO_RESIDUAL_IN_NORM, "rows=2,cols=64"},
    {"s/(char)rint/(char)/", "rows=2,cols=64"},
    {"s/ + eps//", "rows=2,cols=64"},
    {"s/largest \\/ 127/largest \\/ 128/", "rows=2,cols=64"},
    {"s/squares += /squares += i + 1 == first + cols ? 0 : /", "rows=1,cols=16384"},
    {"s/float scale = .*/ushort bits; vstore_half(largest \\/ 127, 0, (half *)\\&bits); "
     "float scale = vload_half(0, (half *)\\&bits);/",
     "rows=2,cols=64"},
};

START_TEST(a_planted_fault_is_caught)
{
    copy_example(faults[_i].edit);
    json_auto_t *document = check_json(1, QUICK "--no-shrink --shape %s", faults[_i].shape);
    result_with(document, "status", "wrong");
}

START_TEST(a_declared_rounding_excuses_only_itself)
{
    copy_example("s/largest = fmax/ushort bits; vstore_half(normed[i], 0, (half *)\\&bits); "
                 "normed[i] = vload_half(0, (half *)\\&bits); &/");
    json_decref(check_json(1, QUICK "--no-shrink --shape rows=2,cols=64"));
    ASSERT_EXIT(test_shell("echo 'rounds = normed:f16' >> opencl.ini"), 0);
    json_decref(check_json(0, QUICK "--shape rows=2,cols=64"));
    ASSERT_EXIT(test_shell("sed -i 's/(char)rint/(char)/' add_norm_quantize.cl"), 0);
    json_decref(check_json(1, QUICK "--no-shrink --shape rows=2,cols=64"));
}

START_TEST(a_failure_is_shrunk_and_replays_without_the_files)
{
    copy_example(NO_RESIDUAL_IN_NORM);
    ASSERT_EXIT(
        test_shell("mkdir parts && printf '[operands]\\na = in\\nb = in\\ny = out\\n[steps]\\ny = add(a, b)\\n' "
                   "> parts/plus.ini && sed -i 's|= add(|= parts/plus.ini(|' add_norm_quantize.ini"),
        0);
    const char *check = "assay check " QUICK "--case add_norm_quantize:rows=5:cols=256:uniform:1 --repro r";
    test_output output = test_shell("%s", check);
    ASSERT_EXIT(output, 1);
    ASSERT_CONTAINS(output.out, "add_norm_quantize:rows=1:cols=32:");
    ASSERT_EXIT(test_shell("echo '; changed' >> add_norm_quantize.ini && %s", check), 1);
    ASSERT_EXIT(test_shell("rm -r *.ini *.cl parts && cd r && assay check --replay . --device opencl"), 1);
    copy_example("");
    ASSERT_EXIT(test_shell("assay check --replay r " QUICK), 0);
}

START_TEST(results_open_without_the_file)
{
    copy_example(NO_RESIDUAL_IN_NORM);
    for (int shard = 1; shard <= 2; shard++)
        ASSERT_EXIT(test_shell("assay check " QUICK "--cases 8 --shard %d/2 --json %d.json", shard, shard), 1);
    test_shell("assay check " QUICK "--cases 8 --baseline known.txt --update-baseline");
    ASSERT_EXIT(test_shell("assay check " QUICK "--cases 8 --baseline known.txt"), 0);
    ASSERT_EXIT(test_shell("rm *.ini && assay merge 1.json 2.json --json all.json"), 1);
    ASSERT_EXIT(test_shell("assay merge 1.json 2.json --baseline known.txt"), 0);
    ASSERT_EXIT(test_shell("assay report all.json -o page.html && grep -q add_norm_quantize page.html"), 0);
}

static char *hash_after(const char *command)
{
    ASSERT_EXIT(test_shell("%s", command), 0);
    json_auto_t *document = check_json(0, QUICK "--cases 1");
    return g_strdup(json_string_value(json_object_get(result_with(document, "status", "pass"), "kernel_hash")));
}

START_TEST(the_hash_follows_the_contents_of_the_file)
{
    copy_example("");
    g_autofree char *first = hash_after("true");
    g_autofree char *moved = hash_after("mkdir ops && mv add_*.ini ops && sed -i 's|^op = |&ops/|' opencl.ini");
    g_autofree char *changed = hash_after("sed -i 's/add(x, residual)/add(residual, x)/' ops/*.ini");
    ck_assert_str_eq(first, moved);
    ck_assert_str_ne(first, changed);
}

START_TEST(a_fault_in_the_file_is_bad_usage)
{
    copy_example("");
    test_output output = test_shell("sed -i 's/add(x,/add(normed,/' add_*.ini && assay check " QUICK);
    ASSERT_EXIT(output, 2);
    ASSERT_CONTAINS(output.err, "add_norm_quantize.ini:14: the steps form a cycle");
}

START_TEST(the_sanitizer_and_bench_take_it)
{
    copy_example("");
    test_output output = test_shell("assay check --kernel opencl.ini --device opencl --cases 4");
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(output.out, "sanitized");
    ASSERT_EXIT(test_shell("assay check --op add_norm_quantize.ini --device cpu --cases 4"), 0);
    output = test_shell("assay bench --kernel opencl.ini --device opencl --shape rows=4,cols=64 --time 0.01");
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(output.out, "fused");
}

static const struct {
    const char *operands, *steps;
} chains[] = {
    {"x = in\ng = in\nw = in\nr = in\ny = out", "n = rms_norm(x, g)\np = gemm(w, n)\ny = add(p, r)"},
    {"a = in\nb = in\ny = out", "s = multiply(a, b, broadcast = 1)\np = softmax(s)\ny = negate(p)"},
    {"gu = in [rows][2 * cols]\ny = out [rows][cols]", "y = silu_mul(gu[0:cols], gu[cols:2 * cols])"},
    {"w = in\nx = in\ne = in\nids = out\ny = out",
     "s = gemm(w, x)\nids, share = moe_route(s)\nz = moe_gemv(e, ids, x, m = hidden)\ny = moe_combine(z, share)"},
};

/* The starter runs each step's portable kernel in turn, so it must keep the composed bounds. */
START_TEST(a_starter_passes)
{
    g_autofree char *text = g_strdup_printf("[operands]\n%s\n[steps]\n%s\n", chains[_i].operands, chains[_i].steps);
    test_write("ops/chain.ini", text);
    ASSERT_EXIT(test_shell("assay new ops/chain.ini --lang %s -o k", _i % 2 ? "opencl" : "glsl"), 0);
    json_auto_t *document =
        check_json(0, "--kernel k/chain_kernel.ini --device %s --no-sanitize --cases 8", _i % 2 ? "opencl" : "vulkan");
    ck_assert_uint_gt(summary_of(document, "pass"), 2);
}

static const char *const product =
    "__kernel void product(__global float *x, __global float *g, __global float *w, __global float *y, uint m, uint "
    "k)\n"
    "{\n"
    "    size_t row = get_global_id(0);\n"
    "    float squares = 0, sum = 0;\n"
    "    for (uint i = 0; row < m && i < k; i++) {\n"
    "        float value = x[i] * g[i];\n"
    "        squares += x[i] * x[i];\n"
    "        sum += w[row * k + i] * (ROUNDS ? as_float(as_uint(value) + 0x1000 & 0xFFFFE000) : value);\n"
    "    }\n"
    "    if (row < m)\n"
    "        y[row] = sum * rsqrt(squares / k + 1e-5f);\n"
    "}\n";

START_TEST(the_noise_gate_sees_a_narrow_type_inside_a_long_sum)
{
    test_write("op.ini", "[op]\nname = normed_product\n[operands]\nx = in [k]\ng = in\nw = in\ny = out\n"
                         "[steps]\nn = rms_norm(x, g)\ny = gemv(w, n)\n");
    test_write("k.cl", product);
    g_autofree char *manifest = g_strdup_printf("[kernel]\nop = op.ini\nsource = k.cl\nentry = product\nlocal = 64\n"
                                                "bindings = x, g, w, y\nparams = m, k\ngroups = cdiv(m, 64)\n"
                                                "defines = ROUNDS=%d\n",
                                                _i);
    test_write("k.ini", manifest);
    json_auto_t *document = check_json(_i, "--kernel k.ini --device opencl --no-sanitize --no-shrink "
                                           "--case normed_product:k=4096:m=128:uniform:1");
    result_with(document, "status", _i ? "imprecise" : "pass");
}

/* Each partial sum goes through an f16. */
static const char *const narrow_product =
    "__kernel void product(__global float *x, __global float *g, __global float *w, __global float *y, uint m, uint "
    "k)\n"
    "{\n"
    "    size_t row = get_global_id(0);\n"
    "    float squares = 0, sum = 0;\n"
    "    for (uint i = 0; i < k; i++)\n"
    "        squares += x[i] * x[i];\n"
    "    for (uint i = 0; row < m && i < k; i++) {\n"
    "        float value = NORMED ? x[i] * g[i] * rsqrt(squares / k + 1e-5f) : x[i] + g[i];\n"
    "        ushort bits;\n"
    "        vstore_half(sum + (DROPS && i == 1234 ? 0 : w[row * k + i] * value), 0, (half *)&bits);\n"
    "        sum = vload_half(0, (half *)&bits);\n"
    "    }\n"
    "    if (row < m)\n"
    "        y[row] = -sum;\n"
    "}\n";

START_TEST(a_long_narrow_sum_is_judged_on_few_live_terms)
{
    int drops = _i % 2, normed = _i / 2;
    g_autofree char *op = g_strdup_printf("[operands]\nx = in [k]\ng = in\nw = in\ny = out\n"
                                          "[steps]\nn = %s(x, g)\np = gemv(w, n)\ny = negate(p)\n",
                                          normed ? "rms_norm" : "add");
    g_autofree char *manifest =
        g_strdup_printf("[kernel]\nop = narrow.ini\nsource = k.cl\nentry = product\nlocal = 64\n"
                        "bindings = x, g, w, y\nparams = m, k\ngroups = cdiv(m, 64)\n"
                        "rounds = p.sum:f16\ndefines = DROPS=%d, NORMED=%d\n",
                        drops, normed);
    test_write("narrow.ini", op);
    test_write("k.cl", narrow_product);
    test_write("k.ini", manifest);
    json_auto_t *document = check_json(drops,
                                       "--kernel k.ini --device opencl --no-sanitize --no-shrink "
                                       "--case narrow:k=4096:m=64:%s:1",
                                       normed ? "sparse" : "grid");
    const char *message = json_string_value(json_object_get(result_with(document, "op", "narrow"), "message"));
    ASSERT_CONTAINS(message, drops ? "where few terms are not 0" : "judged on few live terms");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_planted_fault_is_caught, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, a_declared_rounding_excuses_only_itself);
    tcase_add_test(tests, a_failure_is_shrunk_and_replays_without_the_files);
    tcase_add_test(tests, results_open_without_the_file);
    tcase_add_test(tests, the_hash_follows_the_contents_of_the_file);
    tcase_add_test(tests, a_fault_in_the_file_is_bad_usage);
    tcase_add_test(tests, the_sanitizer_and_bench_take_it);
    tcase_add_loop_test(tests, a_starter_passes, 0, G_N_ELEMENTS(chains));
    tcase_add_loop_test(tests, a_long_narrow_sum_is_judged_on_few_live_terms, 0, 4);
    tcase_add_loop_test(tests, the_noise_gate_sees_a_narrow_type_inside_a_long_sum, 0, 2);
}
