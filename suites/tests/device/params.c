/* Params of 64 bits and vectors: their layout, and their way to a shader on each API. */
#include <stddef.h>

#include "rig.h"

/* The compiler's own layout of the types that the shaders below declare. */
typedef struct {
    int32_t a;
    uint64_t b;
    float c;
    _Alignas(16) int64_t d[2];
    _Alignas(8) uint32_t e[2];
    _Alignas(16) float f[4];
    _Alignas(32) uint64_t g[4];
} wide_values;

static const wide_values WIDE = {.a = -5,
                                 .b = 7ULL << 40,
                                 .c = 0.5F,
                                 .d = {-(3LL << 33), 9},
                                 .e = {11, 12},
                                 .f = {1, 2, 3, 8},
                                 .g = {1, 2, 3, 13ULL << 32}};
static const uint32_t WIDE_RESULTS[] = {-5, 7 << 8, -6, 9, 12, 4, 13};

static dev_params wide_params(void)
{
    static const dev_param wanted[] = {
        {.type = DEV_PARAM_I32, .width = 1}, {.type = DEV_PARAM_U64, .width = 1}, {.type = DEV_PARAM_F32, .width = 1},
        {.type = DEV_PARAM_I64, .width = 2}, {.type = DEV_PARAM_U32, .width = 2}, {.type = DEV_PARAM_F32, .width = 4},
        {.type = DEV_PARAM_U64, .width = 4},
    };
    dev_params params = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        ck_assert(dev_params_add(&params, NULL, wanted[i].type, wanted[i].width, NULL));
    return params;
}

START_TEST(params_lie_as_the_members_of_a_struct_do)
{
    const size_t offsets[] = {offsetof(wide_values, a), offsetof(wide_values, b), offsetof(wide_values, c),
                              offsetof(wide_values, d), offsetof(wide_values, e), offsetof(wide_values, f),
                              offsetof(wide_values, g)};
    dev_params params = wide_params();
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
        ck_assert_uint_eq(params.at[i].offset, offsets[i]);
    ck_assert_uint_eq(params.bytes, sizeof(wide_values));

    ASSERT_REFUSED(dev_params_add(&params, NULL, DEV_PARAM_F32, 3, &error), ERROR_INPUT, "not 3");
    while (params.bytes < DEV_PARAMS_BYTES)
        ck_assert(dev_params_add(&params, NULL, DEV_PARAM_I64, 4, NULL));
    ASSERT_REFUSED(dev_params_add(&params, NULL, DEV_PARAM_F32, 1, &error), ERROR_INPUT, "at most");
    params = rig_words(DEV_MAX_PARAMS);
    ASSERT_REFUSED(dev_params_add(&params, NULL, DEV_PARAM_F32, 1, &error), ERROR_INPUT, "at most");
}

static const uint32_t *run(dev_device *device, dev_program program, const void *values, size_t size)
{
    dev_span y = rig_counting(device, 8);
    dev_command command = {.pipeline = rig_pipeline(device, program), .spans = {y}, .groups = {1, 1, 1}};
    command = rig_with_params(command, values, size);
    rig_run(rig_list(device, &command, 1, false));
    return rig_read(y);
}

#define WIDE_BODY(as_uint)                                                                                             \
    "y[0] = " as_uint "(a); y[1] = " as_uint "(b >> 32); y[2] = " as_uint "(d.x >> 32); y[3] = " as_uint "(d.y);\n"    \
    "y[4] = e.y; y[5] = " as_uint "(c * f.w); y[6] = " as_uint "(g.w >> 32);\n"

static dev_program wide_opencl(dev_program program)
{
    program.entry = "k";
    if (program.n_slots == 1)
        return rig_program(
            program, DEV_CODE_OPENCL_C,
            "kernel void k(global uint *y, int a, ulong b, float c, long2 d, uint2 e, float4 f, ulong4 g)"
            "{\n" WIDE_BODY("(uint)") "}\n");
    return rig_program(program, DEV_CODE_OPENCL_C,
                       "typedef struct { int a; ulong b; float c; long2 d; uint2 e; float4 f; ulong4 g; } P;\n"
                       "kernel void k(global uint *y, constant P *p) {\n"
                       "int a = p->a; ulong b = p->b; float c = p->c; long2 d = p->d; uint2 e = p->e;\n"
                       "float4 f = p->f; ulong4 g = p->g;\n" WIDE_BODY("(uint)") "}\n");
}

static dev_program wide_glsl(dev_program program)
{
    g_autofree char *text =
        g_strconcat("#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require\n"
                    "layout(binding = 0) buffer Y { uint y[]; };\n",
                    program.n_slots == 1 ? "layout(push_constant)" : "layout(binding = 1)",
                    " uniform P { int a; uint64_t b; float c; i64vec2 d; uvec2 e; vec4 f; u64vec4 g; };\n"
                    "void main() {\n" WIDE_BODY("uint") "}\n",
                    NULL);
    return rig_program(program, DEV_CODE_SPIRV, text);
}

/* ES has no 64-bit integers. */
static const dev_api wide_apis[] = {DEV_VULKAN, DEV_OPENCL, DEV_WEBGPU};

START_TEST(wide_params_arrive_inline_and_in_a_buffer)
{
    dev_device *device = rig_open(wide_apis[_i]);
    if (!(dev_describe(device)->features & DEV_INT64)) {
        rig_close();
        test_skip("the device has no 64-bit integers");
    }
    for (size_t n_slots = 1; n_slots <= 2; n_slots++) {
        dev_program program = {
            .slots = {DEV_SLOT_WRITE, DEV_SLOT_PARAMS_UNIFORM}, .n_slots = n_slots, .params = wide_params()};
        program = wide_apis[_i] == DEV_OPENCL ? wide_opencl(program) : wide_glsl(program);
        ck_assert_mem_eq(run(device, program, &WIDE, sizeof WIDE), WIDE_RESULTS, sizeof WIDE_RESULTS);
    }
    rig_close();
}

START_TEST(params_that_do_not_fit_are_refused)
{
    dev_device *opencl = rig_open(DEV_OPENCL), *vulkan = rig_open(DEV_VULKAN);
    dev_program program = {.entry = "k", .slots = {DEV_SLOT_WRITE}, .n_slots = 1};
    ck_assert(dev_params_add(&program.params, NULL, DEV_PARAM_I64, 2, NULL));
    program = rig_program(program, DEV_CODE_OPENCL_C, "kernel void k(global uint *y, long n) {}");
    ASSERT_REFUSED(dev_pipeline_new(opencl, &program, &error), ERROR_INPUT, "(long n) is given a 128-bit param");

    program = wide_glsl((dev_program){.slots = {DEV_SLOT_WRITE}, .n_slots = 1, .params = wide_params()});
    ck_assert(dev_params_add(&program.params, NULL, DEV_PARAM_U32, 1, NULL));
    ASSERT_REFUSED(dev_pipeline_new(vulkan, &program, &error), ERROR_UNSUPPORTED, "128 bytes, not 132");
    rig_close();
}

START_TEST(vectors_arrive_as_uniforms)
{
    dev_device *device = rig_open(DEV_GLES);
    const struct {
        _Alignas(16) float a;
        _Alignas(8) int32_t b[2];
        _Alignas(16) float c[4];
        _Alignas(16) uint32_t d[4];
    } values = {.a = 0.5F, .b = {-1, -2}, .c = {2, 4, 6, 8}, .d = {10, 20, 30, 40}};
    dev_program program = {.slots = {DEV_SLOT_WRITE}, .n_slots = 1};
    ck_assert(dev_params_add(&program.params, "a", DEV_PARAM_F32, 1, NULL));
    ck_assert(dev_params_add(&program.params, "b", DEV_PARAM_I32, 2, NULL));
    ck_assert(dev_params_add(&program.params, "c", DEV_PARAM_F32, 4, NULL));
    dev_program wide = program;
    ck_assert(dev_params_add(&program.params, "d", DEV_PARAM_U32, 4, NULL));
    ck_assert(dev_params_add(&wide.params, "d", DEV_PARAM_U64, 2, NULL));
    const char *text = "#version 310 es\n"
                       "layout(local_size_x = 1) in;\n"
                       "layout(std430, binding = 0) buffer Y { uint y[]; };\n"
                       "uniform uvec4 d; uniform vec4 c; uniform ivec2 b; uniform float a;\n"
                       "void main() { y[0] = uint(b.y); y[1] = uint(a * c.w); y[2] = d.x + d.w; }\n";
    const uint32_t expected[] = {-2, 4, 50};
    program = rig_program(program, DEV_CODE_GLSL_ES, text);
    ck_assert_mem_eq(run(device, program, &values, sizeof values), expected, sizeof expected);
    wide = rig_program(wide, DEV_CODE_GLSL_ES, text);
    ASSERT_REFUSED(dev_pipeline_new(device, &wide, &error), ERROR_INPUT, "the uniform 'd' is not");
    rig_close();
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, params_lie_as_the_members_of_a_struct_do);
    tcase_add_loop_test(tests, wide_params_arrive_inline_and_in_a_buffer, 0, G_N_ELEMENTS(wide_apis));
    tcase_add_test(tests, params_that_do_not_fit_are_refused);
    tcase_add_test(tests, vectors_arrive_as_uniforms);
}
