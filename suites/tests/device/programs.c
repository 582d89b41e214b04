/* What each API takes as a program, and what it refuses. */
#include <math.h>

#include "device/spirv.h"
#include "rig.h"

static const int spirv_apis[] = {DEV_VULKAN, DEV_GLES, DEV_WEBGPU};

#define ASSERT_PROGRAM_REFUSED(device, description, code, part)                                                        \
    do {                                                                                                               \
        dev_program refused = description;                                                                             \
        ASSERT_REFUSED(dev_pipeline_new(device, &refused, &error), code, part);                                        \
    } while (0)

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Runs one dispatch, and returns what it has left in its last span. */
static const uint32_t *dispatch(dev_device *device, dev_program program, dev_command command)
{
    command.pipeline = rig_pipeline(device, program);
    for (int axis = 0; axis < 3; axis++)
        command.groups[axis] = MAX(command.groups[axis], 1);
    rig_run(rig_list(device, &command, 1, false));
    size_t last = DEV_MAX_BINDINGS - 1;
    while (!command.spans[last].buffer)
        last--;
    return rig_read(command.spans[last]);
}

START_TEST(a_portable_shader_runs_unchanged)
{
    dev_device *device = rig_open(spirv_apis[_i]);
    dev_program program = {.slots = {DEV_SLOT_READ, DEV_SLOT_UNUSED, DEV_SLOT_WRITE},
                           .n_slots = 3,
                           .params = rig_words(3),
                           .constants = {{0, 16}, {7, 1000}, {8, true}},
                           .n_constants = 3};
    program = rig_program(program, DEV_CODE_SPIRV,
                          "layout(local_size_x_id = 0) in;\n"
                          "layout(constant_id = 7) const uint ADD = 1;\n"
                          "layout(constant_id = 8) const bool ON = false;\n"
                          "layout(binding = 0) readonly buffer Words { uint words[]; };\n"
                          "layout(binding = 0) readonly buffer Quads { uvec4 quads[]; };\n"
                          "layout(binding = 1) buffer Unused { uint unused[]; };\n"
                          "layout(binding = 2) writeonly buffer Y { float y[]; };\n"
                          "layout(push_constant) uniform P { uint last; float scale; int shift; };\n"
                          "shared uint mirror[64];\n"
                          "void main() {\n"
                          "    uint i = gl_LocalInvocationID.x;\n"
                          "    mirror[i] = quads[i].w + words[i];\n"
                          "    barrier();\n"
                          "    if (ON) y[i] = float(int(mirror[last - i] + ADD) + shift) * scale;\n"
                          "}\n");
    dev_command command = {.spans = {rig_counting(device, 64), {0}, rig_counting(device, 17)}};
    const uint32_t *y = dispatch(device, program, RIG_WITH_WORDS(command, 15, bits_of(0.5F), -3));
    for (int i = 0; i < 16; i++)
        ck_assert_uint_eq(y[i], bits_of(0.5F * (float)(5 * (15 - i) + 1000)));
    ck_assert_uint_eq(y[16], 16);
    rig_close();
}

/* Every finite positive half, the subnormal ones too. Their squares are exact in f32 and not in f16. */
START_TEST(arithmetic_on_unpacked_halves_is_f32)
{
    enum { HALVES = 0x7c00 };
    dev_device *device = rig_open(spirv_apis[_i]);
    dev_program program = rig_program(
        (dev_program){.slots = {DEV_SLOT_WRITE}, .n_slots = 1}, DEV_CODE_SPIRV,
        "layout(local_size_x = 64) in;\n"
        "layout(binding = 0) buffer Y { uvec2 y[]; };\n"
        "void main() {\n"
        "    uint i = gl_GlobalInvocationID.x, half_bits = y[i].x / 2;\n"
        "    vec2 pair = unpackHalf2x16(half_bits);\n"
        "    y[i] = uvec2(floatBitsToUint(unpackHalf2x16(half_bits).x * unpackHalf2x16(half_bits << 16).y),\n"
        "                 packHalf2x16(pair.yx));\n"
        "}\n");
    const uint32_t *y =
        dispatch(device, program, (dev_command){.spans = {rig_counting(device, 2 * HALVES)}, .groups = {HALVES / 64}});
    for (uint32_t h = 0; h < HALVES; h++) {
        float value = h < 0x400 ? ldexpf((float)h, -24) : ldexpf((float)(0x400 + h % 0x400), (int)(h >> 10) - 25);
        if (y[2 * h] != bits_of(value * value) || y[2 * h + 1] != h << 16)
            ck_abort_msg("half %04x: square %08x, packed %08x", h, y[2 * h], y[2 * h + 1]);
    }
    rig_close();
}

START_TEST(spirv_that_disagrees_is_refused)
{
    dev_device *device = rig_open(spirv_apis[_i]);
    const dev_program pushed = rig_mix(device, DEV_SLOT_UNUSED), uniform = rig_mix(device, DEV_SLOT_PARAMS_UNIFORM);
    dev_program p = pushed;
    p.n_slots = 1;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "mix: the shader uses binding 1");
    p = pushed;
    p.params = rig_words(1);
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "2 words of push constants, and is given 1");
    p = uniform;
    p.slots[2] = DEV_SLOT_PARAMS_STORAGE;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "a uniform buffer at binding 2");
    p = pushed;
    p.entry = "mai";
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "entry point 'mai'");
    for (p = pushed, p.size -= 2; p.size > 2; p.size -= 2)
        ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "SPIR-V");

    p = pushed;
    g_autofree uint32_t *words = g_memdup2(p.data, p.size);
    words[SPIRV_BOUND_WORD] /= 2;
    p.data = words;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "damaged at word");

    const dev_program one = {.slots = {DEV_SLOT_WRITE}, .n_slots = 1};
    ASSERT_PROGRAM_REFUSED(
        device,
        rig_program(one, DEV_CODE_SPIRV, "layout(set = 1, binding = 0) buffer Y { uint y; }; void main() { y = 1; }"),
        ERROR_INPUT, "set 1");
    ASSERT_PROGRAM_REFUSED(device,
                           rig_program(one, DEV_CODE_SPIRV,
                                       "layout(binding = 0) buffer Y { uint y; } ys[2]; void main() { ys[1].y = 1; }"),
                           ERROR_INPUT, "not a single buffer");
    ASSERT_PROGRAM_REFUSED(
        device, rig_program(one, DEV_CODE_SPIRV, "layout(local_size_x = 512, local_size_y = 512) in; void main() {}"),
        ERROR_UNSUPPORTED, "512 x 512 x 1");
    ASSERT_PROGRAM_REFUSED(
        device,
        rig_program(one, DEV_CODE_SPIRV, "shared vec4 s[65536]; void main() { s[gl_LocalInvocationIndex].x = 1; }"),
        ERROR_UNSUPPORTED, "workgroup memory");
    rig_close();
}

START_TEST(subgroups_have_the_size_asked_for_or_are_refused)
{
    dev_device *device = rig_open(spirv_apis[_i]);
    const dev_info *info = dev_describe(device);
    dev_program program = rig_program((dev_program){.slots = {DEV_SLOT_WRITE}, .n_slots = 1}, DEV_CODE_SPIRV,
                                      "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                                      "layout(local_size_x = 128) in;\n"
                                      "layout(binding = 0) buffer Y { uint y[]; };\n"
                                      "void main() { y[gl_LocalInvocationID.x] = subgroupAdd(1u); }\n");
    if (info->api == DEV_WEBGPU) /* where wgpu can translate this one, but no size can be chosen */
        ck_assert_uint_gt(dispatch(device, program, (dev_command){.spans = {rig_counting(device, 128)}})[127], 1);
    else if (!(info->features & DEV_SUBGROUPS))
        ASSERT_PROGRAM_REFUSED(device, program, ERROR_UNSUPPORTED, "cannot express");
    for (program.subgroup_size = 1; program.subgroup_size <= 128; program.subgroup_size *= 2) {
        if (info->features & DEV_SUBGROUP_SIZE_CONTROL && program.subgroup_size >= info->limits.subgroup_min &&
            program.subgroup_size <= info->limits.subgroup_max)
            ck_assert_uint_eq(dispatch(device, program, (dev_command){.spans = {rig_counting(device, 128)}})[127],
                              program.subgroup_size);
        else
            ASSERT_PROGRAM_REFUSED(device, program, ERROR_UNSUPPORTED, "subgroup");
    }
    rig_close();
}

START_TEST(bad_descriptions_are_refused)
{
    dev_device *device = rig_open(_i);
    const dev_program good = rig_mix(device, DEV_SLOT_PARAMS_STORAGE);
    dev_program p = good;
    p.size = 0;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "no code");
    p = good;
    p.code = _i == DEV_OPENCL ? DEV_CODE_WGSL : DEV_CODE_OPENCL_C;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_UNSUPPORTED, "takes no");
    p = good;
    p.n_slots = DEV_MAX_BINDINGS + 1;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "at most");
    p = good;
    p.slots[0] = DEV_SLOT_PARAMS_UNIFORM;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "bound 2 times");
    p = good;
    p.subgroup_size = 24;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "power of two");
    rig_close();
}

static void compile_twice_at_once(void)
{
    for (int d = 0; d < 2; d++) {
        dev_device *device = rig_open(DEV_VULKAN);
        rig_pipeline(device, rig_mix(device, DEV_SLOT_UNUSED));
    }
    rig_close();
}

START_TEST(a_damaged_pipeline_cache_is_replaced)
{
    g_setenv("XDG_CACHE_HOME", test_scratch("cache"), true);
    compile_twice_at_once();
    ASSERT_EXIT(test_shell("cd cache/assay/pipelines && test $(ls | wc -l) = 1 && echo damage >> $(ls)"), 0);
    compile_twice_at_once();
    ASSERT_EXIT(test_shell("grep -q damage cache/assay/pipelines/*"), 1);
}

static dev_program opencl(const char *text)
{
    return rig_program((dev_program){.entry = "k", .slots = {DEV_SLOT_WRITE}, .n_slots = 1, .params = rig_words(1)},
                       DEV_CODE_OPENCL_C, text);
}

START_TEST(opencl_c_runs_or_is_refused)
{
    dev_device *device = rig_open(DEV_OPENCL);
    dev_program p = opencl("kernel void k(global float *y, float a) {\n"
                           "    int unused = 1.5;\n"
                           "    y[get_global_id(1) * get_global_size(0) + get_global_id(0)] = a;\n"
                           "}\n");
    dev_command command = {.spans = {rig_counting(device, 16)}, .groups = {5, 3}};
    const uint32_t *y = dispatch(device, p, RIG_WITH_WORDS(command, bits_of(2.5F)));
    ck_assert(y[0] == bits_of(2.5F) && y[14] == bits_of(2.5F) && y[15] == 15);
    p.local[0] = 2;
    command.spans[0] = rig_counting(device, 32);
    y = dispatch(device, p, RIG_WITH_WORDS(command, bits_of(1.5F)));
    ck_assert(y[29] == bits_of(1.5F) && y[30] == 30);
    p.local[0] = dev_describe(device)->limits.local[0] + 1;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_UNSUPPORTED, "past the device's");
    static const char *const cases[][2] = {
        {"kernel void k(global uint *y, uint n) {\n\n y[0] = nothing; }", ":3:"},
        {"kernel void other(global uint *y, uint n) {}", "unknown entry point 'k'"},
        {"kernel void k(global uint *y) {}", "takes 1 arguments, and is given 1 buffers and 1 params"},
        {"kernel void k(uint n, global uint *y) {}", "argument 0 (uint n) is given a buffer"},
        {"kernel void k(global uint *y, global uint *z) {}", "is given a 32-bit param"},
        {"kernel void k(global uint *y, ulong n) {}", "argument 1 (ulong n) is given a 32-bit param"},
        {"kernel void k(local uint *y, uint n) {}", "local memory"},
        {"kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(global uint *y, uint n) {}", "8 x 1 x 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ASSERT_PROGRAM_REFUSED(device, opencl(cases[i][0]), ERROR_INPUT, cases[i][1]);
    rig_close();
}

static dev_program glsl_es(const char *body)
{
    static const char *const names[] = {"a", "b", "c", "idle"};
    g_autofree char *text = g_strconcat("#version 310 es\n"
                                        "layout(local_size_x = 1) in;\n"
                                        "layout(binding = 0) buffer Y { float y[]; };\n",
                                        body, NULL);
    dev_program program = {.slots = {DEV_SLOT_WRITE}, .n_slots = 1};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        ck_assert(dev_params_add(&program.params, names[i], DEV_PARAM_U32, 1, NULL));
    return rig_program(program, DEV_CODE_GLSL_ES, text);
}

START_TEST(glsl_es_runs_or_is_refused)
{
    dev_device *device = rig_open(DEV_GLES);
    dev_program p =
        glsl_es("uniform float c; uniform int a, idle; uniform uint b; void main() { y[b] = float(a) * c; }");
    dev_command command = {.spans = {rig_counting(device, 4)}};
    const uint32_t *y = dispatch(device, p, RIG_WITH_WORDS(command, -6, 2, bits_of(0.25F)));
    ck_assert_uint_eq(y[2], bits_of(-1.5F));
    p.params = rig_words(4);
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "named uniforms");
    static const char *const cases[][2] = {
        {"void main() { y[0] = nothing; }", "nothing"},
        {"uniform int a, b, c, idle, d; void main() { y[d] = 1.; }", "'d' is given no value"},
        {"uniform int a, b, c; void main() { y[a] = 1.; }", "no uniform 'idle'"},
        {"uniform vec2 a; void main() { y[0] = a.y; }", "'a' is not a single"},
        {"layout(binding = 3) buffer Z { float z; }; void main() { z = 1.; }", "binding 3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ASSERT_PROGRAM_REFUSED(device, glsl_es(cases[i][0]), ERROR_INPUT, cases[i][1]);
    rig_close();
}

static dev_program wgsl(const char *body)
{
    g_autofree char *text = g_strconcat("@group(0) @binding(0) var<storage, read> p: array<vec4<u32>>;\n"
                                        "@group(0) @binding(1) var<storage, read> x: array<u32>;\n"
                                        "@group(0) @binding(2) var<storage, read_write> y: array<u32>;\n"
                                        "@compute @workgroup_size(1) ",
                                        body, NULL);
    dev_program program = {.entry = "k",
                           .slots = {DEV_SLOT_PARAMS_STORAGE, DEV_SLOT_READ, DEV_SLOT_WRITE},
                           .n_slots = 3,
                           .params = rig_words(1)};
    return rig_program(program, DEV_CODE_WGSL, text);
}

START_TEST(wgsl_runs_or_is_refused)
{
    dev_device *device = rig_open(DEV_WEBGPU);
    dev_span arena = rig_counting(device, 256);
    dev_program p = wgsl("fn k() { y[0] = x[1] * p[0].x + p[0].w; }");
    dev_command command = {.spans = {{0}, rig_part(arena, 64, 4), rig_part(arena, 128, 4)}};
    ck_assert_uint_eq(dispatch(device, p, RIG_WITH_WORDS(command, 3, 9, 9, 9))[0], 3 * 65);
    p.slots[0] = DEV_SLOT_READ;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "only in a buffer");
    p = wgsl("fn k() { y[0] = 1; }");
    p.n_slots = 2;
    ASSERT_PROGRAM_REFUSED(device, p, ERROR_INPUT, "binding: 2");
    ASSERT_PROGRAM_REFUSED(device, wgsl("fn k() { y[0] = nothing; }"), ERROR_INPUT, ":4:");
    ASSERT_PROGRAM_REFUSED(device, wgsl("fn other() {}"), ERROR_INPUT, "entry point");
    ASSERT_PROGRAM_REFUSED(device, wgsl("fn k() {} // \xff"), ERROR_INPUT, "UTF-8");
    rig_close();
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_portable_shader_runs_unchanged, 0, G_N_ELEMENTS(spirv_apis));
    tcase_add_loop_test(tests, arithmetic_on_unpacked_halves_is_f32, 0, G_N_ELEMENTS(spirv_apis));
    tcase_add_loop_test(tests, spirv_that_disagrees_is_refused, 0, G_N_ELEMENTS(spirv_apis));
    tcase_add_loop_test(tests, subgroups_have_the_size_asked_for_or_are_refused, 0, G_N_ELEMENTS(spirv_apis));
    tcase_add_loop_test(tests, bad_descriptions_are_refused, 0, TEST_APIS);
    tcase_add_test(tests, a_damaged_pipeline_cache_is_replaced);
    tcase_add_test(tests, opencl_c_runs_or_is_refused);
    tcase_add_test(tests, glsl_es_runs_or_is_refused);
    tcase_add_test(tests, wgsl_runs_or_is_refused);
}
