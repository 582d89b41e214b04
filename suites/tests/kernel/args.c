/* OpenCL kernels that take their arguments in their own order and types. */
#include "fixture.h"
#include "sanitize/sanitize.h"

static const char MANIFEST[] =
    "[kernel]\nop = negate\nsource = k.cl\nentry = flip\ngroups = rows\nlocal = cols\n"
    "args = i32(cols), x, u64(4 * x_offset), local(4 * cols), f32(-0.5 * 2), -, null, y,\n"
    "       i64x2(4 * y_offset, -(1 << 40)), u32x4(1, log2(cols), 3, 4), f32x2(rows, 0.5), i8(-2)\n";

static const char SOURCE[] =
    "__kernel void flip(int n, __global const char *x, ulong x_bytes, __local float *room, float sign,\n"
    "                   __global const float *bias, __global float *absent, __global char *y, long2 y_bytes,\n"
    "                   uint4 four, float2 two, char tiny) {\n"
    "    int i = get_local_id(0), first = get_group_id(0) * n;\n"
    "    bool right = !absent && bias[i] == 0 && y_bytes.y == -(1L << 40) && all(four == (uint4)(1, 2, 3, 4)) &&\n"
    "                 two.x == 3 && two.y == 0.5f && tiny == -2;\n"
    "    room[n - 1 - i] = ((__global const float *)(x + x_bytes))[first + n - 1 - i];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    ((__global float *)(y + y_bytes.x))[first + i] = right ? room[i] * sign : 1;\n"
    "}\n";

static const char SHAPE[] = "rows=3,cols=5,x_offset=3,y_offset=1";

static const kernel *load(const char *old, const char *replacement)
{
    test_write("k.cl", SOURCE);
    return fixture_load(fixture_edit(MANIFEST, old, replacement));
}

START_TEST(arguments_arrive_in_their_order)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    const kernel *k = load("", "");
    ASSERT_PASSES(l, k, SHAPE);
    ck_assert_int_eq(fixture_judge(l, load("null", "-"), SHAPE).status, STATUS_WRONG);

    g_autoptr(GError) error = NULL;
    bool hit = true;
    fixture_device(l)->limits.loop_iterations = 65535;
    REQUIRE(launcher_hits_loop_limit(l, fixture_launch(l, k, SHAPE), &hit, &error), error);
    ck_assert(!hit);
}

START_TEST(options_reach_the_compiler)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    test_write("k.cl", fixture_edit(SOURCE, "tiny == -2", "__OPENCL_C_VERSION__ == 110"));
    ASSERT_PASSES(l, fixture_load(fixture_edit(MANIFEST, "args =", "options = -cl-std=CL1.1 -cl-mad-enable\nargs =")),
                  SHAPE);
    ck_assert_int_eq(fixture_judge(l, fixture_load(MANIFEST), SHAPE).status, STATUS_WRONG);
}

static const char *const disagreements[][3] = {
    {", i8(-2)", "", "k.ini:7: k.cl: flip takes 12 arguments, and args has 11"},
    {"i8(-2)", "i8(-2), y", "flip takes 12 arguments, and args has 13"},
    {"u64(4 * x_offset)", "u32(0)", "k.ini:7: k.cl: argument 2 (ulong x_bytes) is given u32(0), and needs u64"},
    {"u64(4 * x_offset)", "u32x2(0, 0)", "and needs u64"},
    {"i32(cols)", "f32(cols)", "is given f32(cols), and needs i32"},
    {"f32(-0.5 * 2)", "i32(-1)", "and needs f32"},
    {"i32(cols), x", "x, i32(cols)", "argument 0 (int n) is given x, and needs i32"},
    {"local(4 * cols)", "-", "and needs local(BYTES)"},
    {"null", "local(4)", "and needs a buffer"},
    {"null", "image(x, f32)", "and needs a buffer"},
    {"local(4 * cols)", "local(-cols)", "k.ini:7: at rows=3"},
    {"x, u64(4 * x_offset), local(4 * cols), f32(-0.5 * 2), -, null, y",
     "y, u64(4 * x_offset), local(4 * cols), f32(-0.5 * 2), -, null, x", "k.ini:7: y is argument 1, but k.cl declares"},
};

START_TEST(a_disagreement_has_its_line)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    for (size_t i = 0; i < G_N_ELEMENTS(disagreements); i++) {
        const char *const *row = disagreements[i];
        ASSERT_CONTAINS(fixture_failure(l, load(row[0], row[1]), "rows=3,cols=5", ERROR_INPUT), row[2]);
    }
    ASSERT_CONTAINS(fixture_failure(l, load("local(4 * cols)", "local(1 << 30)"), SHAPE, ERROR_UNSUPPORTED),
                    "1.0 GiB of workgroup memory");
}

static const char *const faults[][3] = {
    {"i32(cols)", "cols", "k.ini:7: a value needs its type, as in i32(cols)"},
    {"i32(cols)", "int(cols)", "k.ini:7: unknown type 'int'"},
    {"i32(cols)", "i32x3(1, 2, 3)", "a vector is i32x2 or i32x4"},
    {"i32(cols)", "i32x2(cols)", "i32x2 takes 2 values, not 1"},
    {"i32(cols)", "i32(cols) + 1", "neither a buffer nor a value"},
    {"i32(cols)", "image(x)", "as in image(x, f32x4)"},
    {"i32(cols)", "params", "args has no params"},
    {"null, y", "null, -", "k.ini:7: the bindings lack 'y'"},
    {"args =", "options = -w -DN=1\nargs =", "k.ini:7: options are such as"},
    {"args =", "bindings = x, y\nargs =", "k.ini:8: args stands for bindings and params"},
    {"i8(-2)", "i8(-2)\n[params]\nn = 1", "k.ini:9: OpenCL C takes no [params]"},
};

START_TEST(a_fault_in_args_has_its_line)
{
    test_write("k.cl", SOURCE);
    ASSERT_CONTAINS(fixture_refusal(fixture_edit(MANIFEST, faults[_i][0], faults[_i][1])), faults[_i][2]);
}

/* What Oclgrind finds, or "". */
static const char *finding(launcher *l, const kernel *k, const char *shape)
{
    g_autoptr(GError) error = NULL;
    const op_case c = {fixture_shape(k, shape), op_find_recipe(k->contract.op, "uniform", NULL), 1};
    g_autofree char *overread = NULL;
    if (sanitize_case(l, k, &c, g_get_monotonic_time() + 60 * G_USEC_PER_SEC, &overread, &error))
        return "";
    ck_assert_msg(error_is(error, ERROR_WRONG), "%s", error->message);
    return g_intern_string(error->message);
}

START_TEST(the_sanitizer_sees_local_arguments)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    ck_assert_str_eq(finding(l, load("", ""), SHAPE), "");
    ASSERT_CONTAINS(finding(l, load("local(4 * cols)", "local(4 * cols - 4)"), SHAPE), "k.cl:7");
    test_write("k.cl", fixture_edit(SOURCE, "barrier(CLK_LOCAL_MEM_FENCE);", ""));
    ASSERT_CONTAINS(finding(l, fixture_load(MANIFEST), SHAPE), "race");
    test_write("k.cl", fixture_edit(SOURCE, "room[i] * sign", "room[i] * sign + room[n]"));
    ASSERT_CONTAINS(finding(l, fixture_load(fixture_edit(MANIFEST, "4 * cols", "8 * cols")), SHAPE), "room");
}

START_TEST(zeros_are_as_long_as_asked_and_stay_zeros)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    test_write("k.cl", "__kernel void flip(__global float *x, __global float *bias, __global float *y) {\n"
                       "    int i = get_global_id(0);\n"
                       "    y[i] = bias[i] - x[i];\n"
                       "    bias[i] = 1;\n"
                       "}\n");
    static const char manifest[] = "[kernel]\nop = negate\nsource = k.cl\nentry = flip\ngroups = cols\nlocal = 1\n"
                                   "args = x, zeros(4 * cols), y\n";
    ASSERT_PASSES(l, fixture_load(manifest), "rows=1,cols=2000");
    ck_assert_str_eq(finding(l, fixture_load(manifest), "rows=1,cols=2000"), "");
    ASSERT_CONTAINS(finding(l, fixture_load(fixture_edit(manifest, "4 * cols", "cols")), "rows=1,cols=16"),
                    "an index past");
}

START_TEST(an_image_lies_over_a_buffer)
{
    static const char source[] = "__kernel void flip(read_only image1d_buffer_t x, __write_only image1d_buffer_t y) {\n"
                                 "    int i = get_global_id(0);\n"
                                 "    float4 four = as_float4(read_imageui(x, i / 4));\n"
                                 "    write_imagef(y, i, -shuffle(four, (uint4)(i % 4)));\n"
                                 "}\n";
    static const char manifest[] = "[kernel]\nop = negate\nsource = k.cl\nentry = flip\ngroups = rows * cols\n"
                                   "local = 1\nargs = image(x, u32x4), image(y, f32)\n";
    launcher *l = fixture_launcher(DEV_OPENCL);
    test_write("k.cl", source);
    const kernel *k = fixture_load(manifest);
    ASSERT_PASSES(l, k, "rows=2,cols=6");
    ck_assert_str_eq(finding(l, k, "rows=2,cols=6"), "");
    k = fixture_load(fixture_edit(manifest, "u32x4", "u32"));
    ck_assert_int_eq(fixture_judge(l, k, "rows=2,cols=6").status, STATUS_WRONG);
    k = fixture_load(fixture_edit(manifest, "image(y, f32)", "y"));
    ASSERT_CONTAINS(fixture_failure(l, k, "rows=2,cols=6", ERROR_INPUT), "needs image(BUFFER, PIXEL)");

    test_write("k.cl", fixture_edit(source, "(y, i,", "(y, i / 2,"));
    ASSERT_CONTAINS(finding(l, fixture_load(manifest), "rows=2,cols=6"), "a race on y: it is written at ");
    ASSERT_CONTAINS(finding(l, fixture_load(manifest), "rows=2,cols=6"), "k.cl:4");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, arguments_arrive_in_their_order);
    tcase_add_test(tests, options_reach_the_compiler);
    tcase_add_test(tests, a_disagreement_has_its_line);
    tcase_add_loop_test(tests, a_fault_in_args_has_its_line, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, the_sanitizer_sees_local_arguments);
    tcase_add_test(tests, zeros_are_as_long_as_asked_and_stay_zeros);
    tcase_add_test(tests, an_image_lies_over_a_buffer);
}
