/* A repro's replay.c: built and run with no assay about, it fails while the fault shows and passes once it is gone. */
#include "check/repro.h"
#include "faulty.h"
#include "judge/guarded_operands.h"
#include "judge/kernel_subject.h"
#include "judge/trial.h"
#include "op/generate.h"
#include "op/pick.h"
#include "plan/devices.h"

enum { VULKAN, OPENCL };

/* With nothing of the test's environment, and no assay on the PATH. */
#define BARE "env -i PATH=/usr/bin:/bin HOME=\"$HOME\" "

/* Follows the README of the folder `r`. */
static test_output build_and_replay(void)
{
    return test_shell("cd r && grep 'cc replay.c' README.txt | " BARE "sh");
}

static void assert_fails_with(const char *finding)
{
    test_output replay = build_and_replay();
    ASSERT_EXIT(replay, 1);
    ASSERT_CONTAINS(replay.out, finding);
    ck_assert_str_eq(replay.err, "");
}

/* Takes a macro out of the kernel that the driver gets. */
static void assert_passes_without(int api, const char *fault)
{
    ASSERT_EXIT(test_shell("cd r && sed -i '/^#define %s/d' standalone/pass0.c*", fault), 0);
    if (api == VULKAN)
        ASSERT_EXIT(test_shell("cd r && grep glslc README.txt | sh"), 0);
    ASSERT_EXIT(test_shell("cd r && " BARE "./replay --runs 3 --timeout 60"), 0);
}

static const struct {
    int api;
    const char *fault, *arguments, *finding;
} faults[] = {
    {VULKAN, "ODD_BLOCKS", "--shape m=9,k=33", "y[0][0] is 0, not 1 within"},
    {VULKAN, "UNWRITTEN_TAIL", "--shape m=9,k=4", "it was never written"},
    {VULKAN, "OVERRUN", "--shape m=9,k=4", "the first 0 bytes past its end"},
    {VULKAN, "STALE_READ", "--shape m=9,k=4", "the fault shows in run 2"},
    {VULKAN, "HALF_ACTIVATIONS", "--no-shrink --case gemv:m=64:k=16384:uniform:1", "rounded to a narrower type"},
    {VULKAN, "DROPPED_TERM", "--no-shrink --case gemv:m=2:k=16384:grid:1", "within 0.5"},
    {OPENCL, "WRONG", "--case gemv:m=13:k=4:uniform:1", "13 of 13 values are wrong"},
    {OPENCL, "WILD_WRITE", "--no-shrink --case gemv:m=13:k=4:uniform:1", "it crashed while running"},
    {OPENCL, "ENDLESS", "--jobs 1 --timeout 2 --case gemv:m=13:k=4:uniform:1", "it hung for 2 s while"},
};

START_TEST(a_fault_shows_until_its_kernel_is_mended)
{
    int api = faults[_i].api;
    (api == VULKAN ? write_faulty_glsl : write_faulty_opencl)(faults[_i].fault, "");
    test_output check =
        test_shell("assay check --kernel k.ini -d %s --no-sanitize --repro r %s", test_api(api), faults[_i].arguments);
    ASSERT_EXIT(check, 1);
    ASSERT_EXIT(test_shell("rm -r k.ini faulty.* r/kernel"), 0);
    assert_fails_with(faults[_i].finding);
    assert_passes_without(api, faults[_i].fault);
}

START_TEST(the_crash_of_lavapipe_at_512_bits_needs_no_assay)
{
    test_use_recent_lavapipe();
    test_require_recent_shaderc();
    g_setenv("LP_NATIVE_VECTOR_WIDTH", "512", true);
    g_autoptr(json_t) document = check_json(
        1, "-d vulkan --kernel matrix --case gemm:m=1:k=64:type=q4_0:n_tokens=1:ones:1 --no-shrink --repro r");
    const json_t *crash = result_with(document, "status", "crash");
    ck_assert_str_eq(json_text(crash, "phase"), "compiling");
    ASSERT_CONTAINS(test_read(test_scratch("r/README.txt")), "  lower_cmat_muladd");
    assert_fails_with("it crashed while compiling");

    /* The modules were made for subgroups of 16, so on narrower ones their values mean nothing. */
    test_output narrower = test_shell("cd r && " BARE "LP_NATIVE_VECTOR_WIDTH=256 ./replay");
    ASSERT_CONTAINS(narrower.out, "pass1.spv\nsubgroups are 8 wide here, and were 16");
    ck_assert_ptr_null(strstr(narrower.out, "it crashed while compiling"));
}

START_TEST(a_models_first_wrong_node_needs_no_assay)
{
    ASSERT_EXIT(test_shell("cp -r %s rope && sed -i 's/- v.y \\* turn.y/+ v.y * turn.y/' rope/rope.comp",
                           test_source("docs/examples/rope")),
                0);
    ASSERT_EXIT(test_shell("assay run synth:tiny -t 0 -n 3 -d vulkan --verify --kernel rope/glsl.ini --repro r"), 1);
    assert_fails_with("values are wrong");
    ASSERT_EXIT(test_shell("cd r && sed -i 's/+ v.y \\* turn.y/- v.y * turn.y/' standalone/pass0.comp && "
                           "grep glslc README.txt | sh && ./replay"),
                0);
}

START_TEST(what_is_amiss_with_the_folder_is_no_verdict)
{
    write_faulty_glsl("ODD_BLOCKS", "");
    const char *check = "assay check --kernel k.ini -d vulkan --no-sanitize --case gemv:m=1:k=1:ones:1 --repro r";
    ASSERT_EXIT(test_shell("LP_SOME_TOKEN=hidden GALLIVM_PERF=nopt %s --limits minimum", check), 1);
    ASSERT_CONTAINS(test_read(test_scratch("r/README.txt")), "--replay . --device vulkan --limits minimum\n");
    assert_fails_with("GALLIVM_PERF=nopt\n");
    ASSERT_EXIT(test_shell("grep -r hidden r/standalone/case.h"), 1);
    ASSERT_EXIT(test_shell("r/replay"), 1);
    ASSERT_EXIT(test_shell("r/replay --device 99"), 2);
    ASSERT_EXIT(test_shell("VK_DRIVER_FILES=none.json r/replay"), 2);
    test_output damaged = test_shell("truncate -s -1 r/w.npy && r/replay");
    ASSERT_EXIT(damaged, 2);
    ASSERT_CONTAINS(damaged.out, "w.npy");

    ASSERT_EXIT(test_shell("%s", check), 1);
    test_output edited = test_shell("echo >>r/standalone/pass0.comp && %s", check);
    ASSERT_EXIT(edited, 2);
    ASSERT_CONTAINS(edited.err, "r/standalone, which has changed");
}

/* --- A kernel that assay passes must pass its replay, or no mended one would. --- */

static launcher *open_launcher(int api)
{
    g_autoptr(GError) error = NULL;
    g_autofree device_set *devices = devices_choose_one(test_api(api), &error);
    launcher *l = devices ? launcher_open(devices->devices, &error) : NULL;
    REQUIRE(l, error);
    return l;
}

/* False if the case cannot be judged. */
static bool assert_replay_passes(launcher *l, const kernel *k, const op_case *c)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(op_data) data = op_data_generate(c, &error);
    const test_subject s = subject_on_launcher(k, l);
    g_auto(dense_outputs) got = {0};
    test_verdict verdict;
    REQUIRE(data && trial_run(&s, data, op_case_gates(c), &(trial_options){.keep = got.of}, &verdict, &error), error);
    if (verdict.status == STATUS_SKIP)
        return false;
    g_autofree char *id = op_case_id(c);
    ck_assert_msg(verdict.status == STATUS_PASS, "%s, %s: %s", k->name, id, verdict.message);
    const check_repro repro = {
        .subject = &s, .data = data, .origin = c, .got = got.of, .verdict = &verdict, .gates = op_case_gates(c)};
    REQUIRE(check_repro_write(&repro, test_scratch("r"), &error), error);
    test_output replay = test_shell("cd r && grep 'cc replay.c' README.txt | sed 's/$/ --runs 3/' | sh");
    ck_assert_msg(replay.status == 0 && !*replay.err, "%s, %s: %.1500s%.1500s", k->name, id, replay.out, replay.err);
    ASSERT_EXIT(test_shell("rm -r r"), 0);
    return true;
}

static const struct {
    int api;
    const char *id, *kernel; /* a built-in one's name, or a manifest for k.cl or k.comp */
    const char *source;
} sound[] = {
    {VULKAN, "convert:rows=3:cols=5:from=f16:to=bf16:x_stride=7:y_offset=3:y_stride=9:nan:1", "portable"},
    {OPENCL, "convert:rows=2:cols=99:from=f32:to=f16:octaves:1", "portable_cl"},
    {VULKAN, "quantize_q8:rows=2:cols=64:uniform:1", "portable"},
    {VULKAN, "rope:n_tokens=2:n_heads=2:head_dim=8:pos=3:uniform:1", "in_place"},
    {VULKAN, "embed:n_tokens=2:dim=64:vocab=5:type=q4_0:uniform:1", "split"},
    /* Arguments of every kind, and images. */
    {OPENCL, "negate:rows=2:cols=4:uniform:1",
     "op = negate\nentry = flip\ngroups = rows\nlocal = cols\n"
     "args = i32(cols), image(x, f32), local(4 * cols), f32(-1.0), -, null, y, i64x2(1, -(1 << 40)), i8(-2)\n",
     "kernel void flip(int n, read_only image1d_buffer_t x, local float *room, float sign, global const float *zeros,\n"
     "                 global float *absent, global float *y, long2 pair, char tiny) {\n"
     "    int i = get_local_id(0), at = get_global_id(0);\n"
     "    room[i] = read_imagef(x, at).x;\n"
     "    y[at] = !absent && zeros[i] == 0 && n == 4 && pair.y == -(1L << 40) && tiny == -2 ? room[i] * sign : 1;\n"
     "}\n"},
    /* Params in a buffer by name, a constant, a cleared output, and passes that prepare and that use scratch. */
    {VULKAN, "gemv:m=3:k=5:uniform:1",
     "op = gemv\nzeroed = y\ngroups = m\n[params]\ncols = k\nhalve = 0.5\n[scratch]\ntwice = 4 * m * k\n"
     "[pass double]\nprepares = true\nbindings = w, twice, -, params\nconstants = MODE=0\n"
     "[pass product]\nbindings = x, twice, y, params\nconstants = MODE=1\n",
     "#version 450\nlayout(local_size_x = 1) in;\nlayout(constant_id = 3) const int MODE = 7;\n"
     "layout(binding = 0) readonly buffer A { float a[]; };\nlayout(binding = 1) buffer T { float twice[]; };\n"
     "layout(binding = 2) buffer Y { float y[]; };\nlayout(binding = 3) uniform P { uint cols; float halve; };\n"
     "void main() {\n"
     "    for (uint row = gl_WorkGroupID.x, c = 0; c < cols; c++)\n"
     "        if (MODE == 0) twice[row * cols + c] = 2 * a[row * cols + c];\n"
     "        else if (MODE == 1) y[row] += twice[row * cols + c] * halve * a[c];\n"
     "}\n"},
    {OPENCL, "gemv:m=3:k=5:uniform:1",
     "op = gemv\nentry = product\ngroups = m\nlocal = 1\nbindings = turned, x, y, -\nparams = m, k\n"
     "[views]\nturned = w, transposed\n",
     "kernel void product(global const float *w, global const float *x, global float *y, global const float *zeros,\n"
     "                    uint m, uint k) {\n"
     "    float sum = zeros[0];\n"
     "    for (uint c = 0; c < k; c++) sum += w[c * m + get_global_id(0)] * x[c];\n"
     "    y[get_global_id(0)] = sum;\n"
     "}\n"},
};

START_TEST(a_sound_kernel_passes_its_replay)
{
    g_autoptr(launcher) l = open_launcher(sound[_i].api);
    const char *spec = sound[_i].kernel, *source = sound[_i].api == VULKAN ? "k.comp" : "k.cl";
    if (sound[_i].source) {
        g_autofree char *manifest = g_strdup_printf("[kernel]\nsource = %s\n%s", source, spec);
        test_write(source, sound[_i].source);
        spec = test_write("k.ini", manifest);
    }
    g_autoptr(GError) error = NULL;
    op_case c;
    REQUIRE(op_case_parse(&c, sound[_i].id, &error), error);
    g_autoptr(GPtrArray) kernels = kernel_find(spec, c.shape.op, &error);
    REQUIRE(kernels, error);
    size_t judged = 0;
    for (guint i = 0; i < kernels->len; i++)
        if (kernel_speaks(kernels->pdata[i], dev_describe(launcher_device(l))->api))
            judged += assert_replay_passes(l, kernels->pdata[i], &c);
    ck_assert_uint_eq(judged, 1);
}

START_TEST(every_built_in_kernel_passes_its_replay)
{
    if (!test_has_time())
        test_skip("it builds a replay for each kernel (set ASSAY_SLOW_TESTS=1)");
    g_autoptr(launcher) l = open_launcher(_i);
    const dev_info *device = dev_describe(launcher_device(l));
    rng r = {1};
    size_t judged = 0;
    for (const op_def *const *op = op_all(); *op; op++)
        for (guint i = 0; i < kernel_builtins(*op)->len; i++) {
            const kernel *k = kernel_builtins(*op)->pdata[i];
            op_case c = {.recipe = op_pick_recipe(*op, &r), .seed = 1};
            if (kernel_speaks(k, device->api) && kernel_runs_on(k, device, NULL) &&
                op_pick_shape(&(op_picker){.contract = &k->contract, .budget = 20000}, &r, &c.shape))
                judged += assert_replay_passes(l, k, &c);
        }
    ck_assert_uint_gt(judged, 40);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_shows_until_its_kernel_is_mended, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, the_crash_of_lavapipe_at_512_bits_needs_no_assay);
    tcase_add_test(tests, a_models_first_wrong_node_needs_no_assay);
    tcase_add_test(tests, what_is_amiss_with_the_folder_is_no_verdict);
    tcase_add_loop_test(tests, a_sound_kernel_passes_its_replay, 0, G_N_ELEMENTS(sound));
    tcase_add_loop_test(tests, every_built_in_kernel_passes_its_replay, 0, 2);
}
