/* The loop watch must report exactly when the driver has cut a loop short. */
#include "fixture.h"
#include "kernel/glsl.h"

/* Each adds up k ones in a loop that also holds a `return`, and leaves by another. */
#define GLSL_BODY                                                                                                      \
    "layout(local_size_x = 4) in;\n"                                                                                   \
    "layout(std430, binding = 0) readonly buffer W { float w[]; };\n"                                                  \
    "layout(std430, binding = 1) readonly buffer X { float x[]; };\n"                                                  \
    "layout(std430, binding = 2) writeonly buffer Y { float y[]; };\n"                                                 \
    "layout(std430, binding = 3) readonly buffer P { uint k; };\n"                                                     \
    "void main() {\n"                                                                                                  \
    "    barrier();\n"                                                                                                 \
    "    if (gl_LocalInvocationID.x != 2u) return;\n"                                                                  \
    "    float sum = 0.0;\n"                                                                                           \
    "    for (uint i = 0u; i < k; i++) { if (w[i] > 9.0) return; sum += x[i] + 1.0; }\n"                               \
    "    y[0] = sum;\n"                                                                                                \
    "    return;\n"                                                                                                    \
    "}\n"

static const char WGSL[] = "@group(0) @binding(0) var<storage> w: array<f32>;\n"
                           "@group(0) @binding(1) var<storage> x: array<f32>;\n"
                           "@group(0) @binding(2) var<storage, read_write> y: array<f32>;\n"
                           "@group(0) @binding(3) var<uniform> k: u32;\n"
                           "@compute @workgroup_size(4)\n"
                           "fn main(@builtin(local_invocation_id) id: vec3<u32>,\n"
                           "        @builtin(workgroup_id) group: vec3<u32>) {\n"
                           "    workgroupBarrier();\n"
                           "    if (id.x != 2) { return; }\n"
                           "    var sum = 0.0;\n"
                           "    for (var i = 0u; i < k; i++) { if (w[i] > 9) { return; } sum += x[i] + 1; }\n"
                           "    y[0] = sum;\n"
                           "}\n";

static const char OPENCL[] = "__kernel void sum(__global const float *w, __global const float *x, __global float *y,\n"
                             "                  uint k, float one) {\n"
                             "    __local float shared;\n"
                             "    if (get_local_id(0) == 0) shared = one;\n"
                             "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    if (get_local_id(0) != 2) return;\n"
                             "    float total = 0;\n"
                             "    for (uint i = 0; i < k; i++) { if (w[i] > 9) return; total += x[i] + shared; }\n"
                             "    y[0] = total;\n"
                             "}\n";

static const struct {
    dev_api api;
    uint32_t spirv_version;
    const char *name, *source;
} kernels[] = {
    {DEV_VULKAN, 0, "k.comp", "#version 450\n" GLSL_BODY},
    {DEV_VULKAN, SPIRV_1_0, "k.spv", "#version 450\n" GLSL_BODY},
    {DEV_GLES, 0, "k.comp", "#version 450\n" GLSL_BODY},
    {DEV_GLES, 0, "k.comp", "#version 310 es\n" GLSL_BODY},
    {DEV_WEBGPU, 0, "k.comp", "#version 450\n" GLSL_BODY},
    {DEV_WEBGPU, 0, "k.wgsl", WGSL},
    {DEV_OPENCL, 0, "k.cl", OPENCL},
};

static launcher *open_limited(dev_api api)
{
    g_setenv("RUSTICL_ENABLE", "llvmpipe", true);
    test_api(api);
    dev_info infos[DEV_MAX_DEVICES];
    size_t count = dev_enumerate(api, infos, G_N_ELEMENTS(infos), NULL);
    for (size_t i = 0; i < count; i++)
        if (infos[i].limits.loop_iterations)
            return fixture_launcher_on(&infos[i]);
    test_skip("no %s device limits its loops", dev_api_names[api]);
}

static float sum_of(launcher *l, const launch *what)
{
    const GArray *commands = fixture_plan(l, what);
    g_autoptr(GError) error = NULL;
    g_autoptr(dev_list) list =
        dev_list_new(launcher_device(l), (dev_command *)commands->data, commands->len, false, &error);
    float sum = 0;
    REQUIRE(list && dev_list_run(list, NULL, &error) &&
                dev_read((dev_span){what->operands[2].buffer, 0, sizeof sum}, &sum, &error),
            error);
    return sum;
}

START_TEST(a_hit_means_that_a_loop_was_cut_short)
{
    launcher *l = open_limited(kernels[_i].api);
    if (kernels[_i].spirv_version)
        fixture_write_spirv(kernels[_i].name, kernels[_i].source, kernels[_i].spirv_version);
    else
        test_write(kernels[_i].name, kernels[_i].source);
    g_autofree char *manifest = g_strdup_printf(
        "[kernel]\nop = gemv\nsource = %s\ngroups = 1\nbindings = w, x, y%s\n", kernels[_i].name,
        kernels[_i].api == DEV_OPENCL ? "\nentry = sum\nlocal = 4\nparams = k, 1.0" : ", params\nparams = k");
    const kernel *k = fixture_load(manifest);

    int limit = (int)fixture_device(l)->limits.loop_iterations, lengths[] = {1, limit - 8, limit + 8, limit * 16};
    int hits = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autofree char *shape = g_strdup_printf("m=1,k=%d", lengths[i]);
        const launch *what = fixture_launch(l, k, shape);
        g_autoptr(GError) error = NULL;
        float sum = sum_of(l, what);
        bool hit = false;
        REQUIRE(launcher_hits_loop_limit(l, what, &hit, &error), error);
        ck_assert_msg(hit == (sum != (float)lengths[i]), "the sum is %g at %s, and hit is %d", sum, shape, hit);
        hits += hit;
    }
    ck_assert_int_gt(hits, 0);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_hit_means_that_a_loop_was_cut_short, 0, G_N_ELEMENTS(kernels));
}
