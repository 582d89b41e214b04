/* Kernels that want their weights in a layout of their own: through views, or passes that prepare them. */
#include "faulty.h"
#include "judge/kernel_subject.h"
#include "judge/ring.h"
#include "kernel/view.h"
#include "plan/devices.h"

/* One text for both languages. Its modes are the passes. */
#define BODY                                                                                                           \
    "#if MODE == 0\n" /* y from views: words of eight adjacent weights, and f32 scales, both transposed */             \
    "    float sum = 0.0f;\n"                                                                                          \
    "    for (uint c = 0u; c < k; c++)\n"                                                                              \
    "        sum += f[c / 32u * m + row] * (FLOAT(u[c / 8u * m + row] >> (c % 8u * 4u) & 15u) - 8.0f) * x[c];\n"       \
    "    y[row] = sum;\n"                                                                                              \
    "#elif MODE == 1\n" /* f from w: transposed f32 weights */                                                         \
    "    for (uint c = 0u; c < k - (FAULT == 1 ? 1u : 0u); c++)\n"                                                     \
    "        f[c * m + row] = BITS(u[row * k + c]);\n"                                                                 \
    "    if (FAULT == 2)\n"                                                                                            \
    "        f[m * k + 4u + row] = 0.0f;\n"                                                                            \
    "    if (FAULT == 4 && row > 0u)\n"                                                                                \
    "        f[row] += 0.0f * f[row - 1u];\n"                                                                          \
    "#else\n"                                                                                                          \
    "    float sum = 0.0f;\n"                                                                                          \
    "    for (uint c = 0u; c < k; c++)\n"                                                                              \
    "        sum += f[c * m + row] * x[c];\n"                                                                          \
    "    y[row] = sum;\n"                                                                                              \
    "    if (FAULT == 3)\n"                                                                                            \
    "        f[row] = -f[row];\n"                                                                                      \
    "#endif\n}\n"

static const char *const sources[] = {
    "#version 450\n#define FLOAT float\n#define BITS uintBitsToFloat\nlayout(local_size_x = 64) in;\n"
    "layout(binding = 0) readonly buffer U { uint u[]; };\nlayout(binding = 1) buffer F { float f[]; };\n"
    "layout(binding = 2) readonly buffer X { float x[]; };\nlayout(binding = 3) buffer Y { float y[]; };\n"
    "layout(push_constant) uniform P { uint m, k; };\n"
    "void main()\n{\n    uint row = gl_GlobalInvocationID.x;\n    if (row >= m)\n        return;\n" BODY,
    "#define FLOAT (float)\n#define BITS as_float\n"
    "__kernel void product(__global uint *u, __global float *f,\n#if MODE != 1\n__global float *x, __global float "
    "*y,\n#endif\n"
    "uint m, uint k)\n{\n    uint row = get_global_id(0);\n    if (row >= m)\n        return;\n" BODY,
};

enum { NO_FAULT, SKIPS_A_COLUMN, OVERRUNS, CHANGES_WEIGHTS, RACES };

#define VIEWS                                                                                                          \
    "op = gemv_q4_0\nbindings = qs, d, x, y\ndefines = MODE=0\n"                                                       \
    "[views]\nqs = w[2:18], nibbles(low_first), transposed(4)\nd = w[0:2], widened, transposed\n"
#define PASSES                                                                                                         \
    "op = gemv\n[scratch]\nwt = 4 * m * k\n[pass transpose]\nprepares = true\nbindings = w, wt\n"                      \
    "defines = MODE=1, FAULT=%d\n[pass product]\nbindings = w, wt, x, y\ndefines = MODE=2, FAULT=%d\n"

/* The rest of the manifest starts on line 7. */
static const char *write_kernel(int api, const char *rest)
{
    const char *source = api ? "k.cl" : "k.comp";
    test_write(source, sources[api]);
    g_autofree char *text = g_strdup_printf("[kernel]\nsource = %s\n%s\nparams = m, k\ngroups = cdiv(m, 64)\n%s",
                                            source, api ? "entry = product\nlocal = 64" : ";\n;", rest);
    return test_write("k.ini", text);
}

static const char *write_preparing(int api, int fault)
{
    g_autofree char *rest = g_strdup_printf(PASSES, fault, fault);
    return write_kernel(api, rest);
}

static const struct {
    const char *view, *shape, *bytes; /* of weights whose byte i is i */
} views[] = {
    {"w[0:2]", "m=2,k=64,type=q4_0", "0001 1213 2425 3637"},
    {"w[0:2], transposed", "m=2,k=64,type=q4_0", "0001 2425 1213 3637"},
    {"w[2:6], transposed(2)", "m=2,k=32,type=q4_0", "0203 1415 0405 1617"},
    {"w[0:1]", "m=2,k=32,type=q8_0,w_offset=1,w_stride=2", "FF 22 FF 66"},
    {"w, transposed", "m=2,k=3,type=f16", "0001 0607 0203 0809 0405 0A0B"},
    {"w, tile(2)", "m=3,k=2,type=f16", "0001 0405 0203 0607 0809 0000 0A0B 0000"},
    {"w[2:18], nibbles(low_first)", "m=1,k=32,type=q4_0", "3254 7698 BADC FE10 0000 0000 0000 0011"},
    {"w[2:18], nibbles(high_first)", "m=1,k=32,type=q4_0", "2345 6789 ABCD EF01 0000 0000 0000 0011"},
    {"w[0:2], widened", "m=1,k=32,type=q4_0", "0000 8037"}, /* 0x0100 is 2^-16 */
};

START_TEST(a_view_has_these_bytes)
{
    g_autofree char *rest = g_strdup_printf("op = gemv\nbindings = v, x, y\n[views]\nv = %s\n", views[_i].view);
    g_autoptr(GError) error = NULL;
    g_autoptr(kernel) k = kernel_load(write_kernel(0, rest), &error);
    op_shape shape;
    REQUIRE(k && op_shape_make(&shape, k->contract.op, &error, "%s", views[_i].shape), error);
    const expression_scope scope = {.kernel = k, .device = &(dev_info){0}, .shape = &shape};
    uint8_t weights[256], view[64];
    for (size_t i = 0; i < sizeof weights; i++)
        weights[i] = (uint8_t)i;
    memset(view, 0xFF, sizeof view);
    int64_t bytes = 0;
    REQUIRE(view_bytes(k->manifest->views[0], &scope, &bytes, &error), error);
    REQUIRE(views_fill(&scope, (uint8_t *[]){weights}, (uint8_t *[]){view}, &error), error);
    g_autoptr(GString) got = g_string_new(NULL), want = g_string_new(views[_i].bytes);
    for (int64_t i = 0; i < bytes; i++)
        g_string_append_printf(got, "%02X", view[i]);
    g_string_replace(want, " ", "", 0);
    ck_assert_str_eq(got->str, want->str);
    ck_assert_uint_eq(view[bytes], 0xFF);
}

START_TEST(a_kernel_on_views_is_judged_and_timed)
{
    write_kernel(_i, VIEWS);
    test_output output = test_shell("assay check --kernel k.ini --device %s --cases 6", test_api(_i));
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(output.out, "sanitized");
    ASSERT_EXIT(test_shell("assay bench --kernel k.ini --device %s --shape m=64,k=256 --time 0.01", test_api(_i)), 0);
    ASSERT_EXIT(test_shell("sed -i s/low_first/high_first/ k.ini && "
                           "assay check --kernel k.ini --device %s --cases 2 --no-sanitize --repro r",
                           test_api(_i)),
                1);
    ASSERT_EXIT(test_shell("rm k.* && assay check --replay r --device %s", test_api(_i)), 1);
}

START_TEST(a_kernel_that_prepares_is_judged_and_timed)
{
    write_preparing(_i, NO_FAULT);
    test_output output = test_shell("assay check --kernel k.ini --device %s --shape m=67,k=33", test_api(_i));
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(output.out, "sanitized");
    ASSERT_EXIT(test_shell("assay bench --kernel k.ini --device %s --shape m=64,k=256 --time 0.01", test_api(_i)), 0);
}

static const struct {
    int fault;
    const char *message;
} faults[] = {
    {SKIPS_A_COLUMN, "reads memory that is not its input"},
    {OVERRUNS, "past the end of the scratch buffer wt"},
    {CHANGES_WEIGHTS, "changed its prepared weights in wt"},
    {RACES, "the sanitizer finds a race"},
};

START_TEST(a_fault_around_the_prepared_weights_is_caught)
{
    write_preparing(_i % 2, faults[_i / 2].fault);
    test_output output =
        test_shell("assay check --kernel k.ini --device %s --no-shrink %s --case gemv:m=5:k=8:uniform:1",
                   test_api(_i % 2), faults[_i / 2].fault == RACES ? "" : "--no-sanitize");
    ASSERT_EXIT(output, 1);
    ASSERT_CONTAINS(output.out, faults[_i / 2].message);
}

static float run_copy(workload *runs, const ring *y, size_t copy)
{
    g_autoptr(GError) error = NULL;
    float out[4];
    REQUIRE(runs->run(runs, (workload_batch){.first = copy, .runs = 1, .copies = 3}, &(workload_time){0}, &error) &&
                dev_read(ring_span(y, copy), out, &error),
            error);
    return out[0];
}

/* New weights show only once their copy is prepared again. So no timed run prepares, and no two copies share. */
START_TEST(each_cold_copy_has_prepared_weights_of_its_own)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(kernel) k = kernel_load(write_preparing(_i, NO_FAULT), &error);
    g_autofree device_set *devices = devices_choose_one(test_api(_i), &error);
    g_autoptr(launcher) l = k && devices ? launcher_open(devices->devices, &error) : NULL;
    op_shape shape;
    REQUIRE(l && op_shape_make(&shape, k->contract.op, &error, "m=1,k=4"), error);
    test_subject s = subject_on_launcher(k, l);
    static const float ones[] = {1, 1, 1, 1}, twos[] = {2, 2, 2, 2};
    void *copies[OP_MAX_OPERANDS] = {0};
    for (int o = 0; o < 3; o++)
        copies[o] = s.type->copy(&s, ones, sizeof ones, sizeof ones, 3, NULL);
    workload *runs = s.type->time(&s, &shape, copies, &error);
    REQUIRE(runs && s.type->write_copy(copies[0], 1, twos, &error), error);
    ck_assert_float_eq(run_copy(runs, copies[2], 1), 4);
    REQUIRE(runs->prepare(runs, 1, &error), error);
    for (size_t copy = 0; copy < 3; copy++)
        ck_assert_float_eq(run_copy(runs, copies[2], copy), copy == 1 ? 8 : 4);
    workload_free(runs);
    for (int o = 0; o < 3; o++)
        s.type->free_copies(copies[o]);
}

START_TEST(a_model_refuses_such_a_kernel)
{
    write_kernel(0, VIEWS);
    test_output output = test_shell("assay run synth:tiny:q4_0 --kernel k.ini --device vulkan");
    ASSERT_EXIT(output, 3);
    ASSERT_CONTAINS(output.err, "a model cannot keep those");
}

#define ONE_VIEW "op = gemv_q4_0\nbindings = v, v, x, y\ndefines = MODE=0\n[views]\nv = "
#define TWO_PASSES "op = gemv\n[scratch]\nt = 16\n[pass a]\n"

static const struct {
    const char *rest, *message;
} bad[] = {
    {ONE_VIEW "x[0:2]\n", "k.ini:11: only weights have views"},
    {ONE_VIEW "w[2:19]\n", "k.ini:11: a block of q4_0 has 18 bytes"},
    {ONE_VIEW "w[2]\n", "k.ini:11: some bytes of each block are written"},
    {ONE_VIEW "w, transpose\n", "did you mean 'transposed'"},
    {ONE_VIEW "w, nibbles(low_first)\n", "k.ini:11: v is not whole runs"},
    {ONE_VIEW "w, transposed(0)\n", "k.ini:11: the unit and the tile"},
    {"layout = w:planes\n" ONE_VIEW "w\n", "k.ini:12: w cannot have both"},
    {TWO_PASSES "prepares = true\nbindings = w, t, x\n[pass b]\nbindings = w, t, x, y\n",
     "k.ini:12: a pass that prepares may bind only"},
    {TWO_PASSES "bindings = w, t, x, y\n[pass b]\nprepares = true\nbindings = w, t\n",
     "k.ini:13: the passes that prepare come before"},
    {TWO_PASSES "prepares = true\nbindings = w, t\n", "k.ini:12: the last pass must compute the op"},
};

START_TEST(a_bad_manifest_is_refused)
{
    write_kernel(0, bad[_i].rest);
    test_output output = test_shell("assay check --kernel k.ini --device vulkan --cases 1");
    ASSERT_EXIT(output, 2);
    ASSERT_CONTAINS(output.err, bad[_i].message);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_view_has_these_bytes, 0, G_N_ELEMENTS(views));
    tcase_add_loop_test(tests, a_kernel_on_views_is_judged_and_timed, 0, 2);
    tcase_add_loop_test(tests, a_kernel_that_prepares_is_judged_and_timed, 0, 2);
    tcase_add_loop_test(tests, a_fault_around_the_prepared_weights_is_caught, 0, 2 * G_N_ELEMENTS(faults));
    tcase_add_loop_test(tests, each_cold_copy_has_prepared_weights_of_its_own, 0, 2);
    tcase_add_test(tests, a_model_refuses_such_a_kernel);
    tcase_add_loop_test(tests, a_bad_manifest_is_refused, 0, G_N_ELEMENTS(bad));
}
