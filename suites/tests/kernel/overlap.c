/* An output that lies over an input of another size or type. */
#include "fixture.h"

/* One invocation converts all the values, in the order that spares those that it has yet to read. */
static const char CONVERT[] = "__kernel void convert(__global char *buffer, int n, int widens) {\n"
                              "    __global float *wide = (__global float *)buffer;\n"
                              "    __global half *narrow = (__global half *)buffer;\n"
                              "    for (int i = n - 1; widens && i >= 0; i--)\n"
                              "        wide[i] = vload_half(i, narrow);\n"
                              "    for (int i = 0; !widens && i < n; i++)\n"
                              "        vstore_half(wide[i], i, narrow);\n"
                              "}\n";
static const char CONVERT_MANIFEST[] = "[kernel]\nop = convert\nsource = k.cl\nentry = convert\ngroups = 1\nlocal = 1\n"
                                       "args = x=y, i32(rows * cols), i32(to == f32)\n"
                                       "where = from == f16 && to == f32 || from == f32 && to == f16\n";

#define WIDENS "rows=40,cols=50,from=f16,to=f32"
#define NARROWS "rows=40,cols=50,from=f32,to=f16"

START_TEST(an_output_may_be_longer_or_shorter_than_its_input)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    test_write("k.cl", CONVERT);
    const kernel *k = fixture_load(CONVERT_MANIFEST);
    ASSERT_PASSES(l, k, WIDENS);
    ASSERT_PASSES(l, k, NARROWS);
    ASSERT_CONTAINS(fixture_failure(l, k, WIDENS, ERROR_UNSUPPORTED), "it needs x and y in one buffer");
}

static const char *const faults[][4] = {
    {"i = n - 1;", "i = n;", WIDENS, "it wrote up to 4 bytes past the end of y"},
    {"i = n - 1;", "i = n - 2;", WIDENS, "1 of 2000 elements of y were never written"},
    {"i < n;", "i <= n;", NARROWS, "it changed its input x, from byte 4000"},
    {"i = n - 1; widens && i >= 0; i--", "i = 0; widens && i < n; i++", WIDENS, ""},
};

START_TEST(the_gates_hold_in_a_shared_buffer)
{
    test_write("k.cl", fixture_edit(CONVERT, faults[_i][0], faults[_i][1]));
    test_verdict verdict = fixture_judge(fixture_launcher(DEV_OPENCL), fixture_load(CONVERT_MANIFEST), faults[_i][2]);
    ck_assert_int_eq(verdict.status, STATUS_WRONG);
    ASSERT_CONTAINS(verdict.message, faults[_i][3]);
}

/* Each token's mixture replaces its first expert's row. */
static const char COMBINE_MANIFEST[] = "[kernel]\nop = moe_combine\nsource = k.comp\ngroups = hidden, n_tokens\n"
                                       "bindings = z, weight, z=out\nparams = z_stride, n_used\nhandles = accumulate\n"
                                       "where = out_stride == n_used * z_stride\n";

START_TEST(check_and_bench_take_a_mixture_over_its_input)
{
    test_write("k.comp",
               "#version 450\n"
               "layout(local_size_x = 1) in;\n"
               "layout(binding = 0) readonly buffer Z { float z[]; };\n"
               "layout(binding = 1) readonly buffer W { float weight[]; };\n"
               "layout(binding = 2) writeonly buffer O { float mixture[]; };\n"
               "layout(push_constant) uniform P { uint stride, used; };\n"
               "void main() { uvec3 id = gl_WorkGroupID; float sum = 0;\n"
               "    for (uint s = id.y * used; s < (id.y + 1) * used; s++) sum += weight[s] * z[s * stride + id.x];\n"
               "    mixture[id.y * used * stride + id.x] = sum; }\n");
    test_write("k.ini", COMBINE_MANIFEST);
#define SHAPE "hidden=33,n_used=3,n_tokens=4,out_stride=99"
    ASSERT_EXIT(test_shell("assay check --device vulkan --kernel k.ini --cases 8"), 0);
    ASSERT_EXIT(test_shell("assay check --device vulkan --kernel k.ini --cases 2 --shape " SHAPE), 0);
    ASSERT_EXIT(test_shell("assay bench --device vulkan --kernel k.ini --shape " SHAPE), 0);
    const kernel *k = fixture_load(COMBINE_MANIFEST);
    ASSERT_CONTAINS(fixture_failure(fixture_launcher(DEV_VULKAN), k, SHAPE ",accumulate=1", ERROR_UNSUPPORTED),
                    "out lies over z, and so has no earlier values");
    ASSERT_CONTAINS(fixture_refusal(fixture_edit(COMBINE_MANIFEST, "z, weight,", "z, weight=out,")),
                    "k.ini:5: z=out cannot be, since out lies over weight already");
    ASSERT_CONTAINS(fixture_refusal(fixture_edit(COMBINE_MANIFEST, "z, weight,", "z=weight,")),
                    "is not an input and an output");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, an_output_may_be_longer_or_shorter_than_its_input);
    tcase_add_loop_test(tests, the_gates_hold_in_a_shared_buffer, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, check_and_bench_take_a_mixture_over_its_input);
}
