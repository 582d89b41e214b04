/* The choice of kernels on devices that no software driver can stand in for. Nothing here runs on a driver. */
#include "device/restriction.h"
#include "device/spirv.h"
#include "kernel/fit.h"
#include "kernel/habits.h"
#include "kernel/kernel.h"
#include "kernel/program.h"
#include "op/pick.h"
#include "op/shape.h"
#include "support.h"

static const struct gpu {
    uint32_t subgroup_size, local_total, shared_bytes, matrix_size;
} gpus[] = {
    {.subgroup_size = 128, .local_total = 1024, .shared_bytes = 16384, .matrix_size = 16},
    {.subgroup_size = 32, .local_total = 128, .shared_bytes = 32768, .matrix_size = 8},
    {.subgroup_size = 128, .local_total = 128, .shared_bytes = 32768},
    {.subgroup_size = 64, .local_total = 384, .shared_bytes = 65536, .matrix_size = 16},
    {.subgroup_size = 4, .local_total = 128, .shared_bytes = 16384},
};
enum { USUAL_GPUS = 2 };

static dev_info describe(struct gpu gpu)
{
    uint32_t size = gpu.subgroup_size, side = gpu.matrix_size;
    return (dev_info){.api = DEV_VULKAN,
                      .id = "vulkan:0",
                      .kind = DEV_INTEGRATED,
                      .features = side ? UINT32_MAX : ~(uint32_t)DEV_COOPERATIVE_MATRIX,
                      .limits = {.memory_bytes = 1ULL << 32,
                                 .buffer_bytes = 1 << 30,
                                 .binding_bytes = 1 << 27,
                                 .offset_alignment = 64,
                                 .bindings = DEV_MAX_BINDINGS,
                                 .groups = {65535, 65535, 65535},
                                 .local = {1024, 1024, 64},
                                 .local_total = gpu.local_total,
                                 .shared_bytes = gpu.shared_bytes,
                                 .push_bytes = 128,
                                 .subgroup_size = size,
                                 .subgroup_min = size,
                                 .subgroup_max = size,
                                 .matrix = {side, side, side},
                                 .matrix_size = side,
                                 .spirv_version = SPIRV_1_5}};
}

static dev_device *open_vulkan(void)
{
    g_autoptr(GError) error = NULL;
    dev_info info;
    REQUIRE(dev_enumerate(DEV_VULKAN, &info, 1, &error), error);
    dev_device *device = dev_open(&info, &error);
    REQUIRE(device, error);
    return device;
}

/* `reader` only reads the SPIR-V's interface. */
static void assert_program_fits(dev_device *reader, const pass *p, const expression_scope *scope)
{
    g_autoptr(GError) error = NULL;
    pass_values values;
    REQUIRE(fit_pass(p, scope, &values, &error), error);
    if (!values.runs)
        return;
    const kernel *k = scope->kernel;
    const program_request request = {.kernel = k, .pass = p, .settings = &values.settings, .device = scope->device};
    g_autoptr(GBytes) code = program_code(&request, &error);
    dev_program source = {.code = DEV_CODE_SPIRV};
    source.data = code ? g_bytes_get_data(code, &source.size) : NULL;
    g_autoptr(dev_pipeline) pipeline = code ? dev_pipeline_compile(reader, &source, &error) : NULL;
    dev_slot slots[DEV_MAX_BINDINGS];
    g_autofree char *shape = op_shape_text(scope->shape, ',');
    bool fits = pipeline && shader_agrees(&request, dev_pipeline_interface(pipeline), slots, &error);
    ck_assert_msg(fits, "%s/%s at %s: %s", k->contract.op->name, k->name, shape, error->message);

    /* A figure that is too high would keep the kernel from devices that it fits. One of them has 1 KiB to spare. */
    int64_t declared = 0;
    REQUIRE(!p->shared.count || fit_size(p->shared.at, scope, &declared, &error), error);
    ck_assert_msg((uint64_t)declared <= dev_pipeline_interface(pipeline)->shared_bytes + 1024, "%s/%s at %s",
                  k->contract.op->name, k->name, shape);
}

static size_t assert_programs_fit(dev_device *reader, const kernel *k, const dev_info *device, size_t wanted)
{
    size_t taken = 0;
    rng r = rng_stream(device->limits.subgroup_size, k->contract.op->name);
    for (int tries = 0; tries < 8 && taken < wanted; tries++) {
        op_shape shape;
        if (!op_pick_shape(&(op_picker){.contract = &k->contract, .budget = 1e10}, &r, &shape) ||
            !kernel_fits(k, device, &shape, 0, NULL))
            continue;
        const expression_scope scope = {.kernel = k, .device = device, .shape = &shape};
        for (size_t i = 0; i < k->manifest->n_passes; i++)
            assert_program_fits(reader, &k->manifest->passes[i], &scope);
        taken++;
    }
    return taken;
}

/* A model chooses its kernels before it compiles them, so it must be able to trust their manifests. */
START_TEST(a_kernel_that_is_chosen_compiles_and_fits)
{
    g_autoptr(dev_device) reader = open_vulkan();
    const dev_info device = describe(gpus[_i]);
    size_t taken = 0;
    for (const op_def *const *op = op_all(); *op; op++) {
        const GPtrArray *kernels = kernel_builtins(*op);
        for (guint i = 0; i < kernels->len; i++) {
            const kernel *k = kernels->pdata[i];
            if (!k->manifest->portable && kernel_runs_on(k, &device, NULL))
                taken += assert_programs_fit(reader, k, &device, test_has_time() ? 3 : 1) > 0;
        }
    }
    ck_assert_uint_ge(taken, 25);
}

static const char *first_choice(const dev_info *device, const char *op, const char *shape_text)
{
    g_autoptr(GError) error = NULL;
    op_shape shape;
    REQUIRE(op_shape_make(&shape, op_find(op, NULL), &error, "%s", shape_text), error);
    g_autoptr(GPtrArray) candidates = kernel_candidates(device, &shape);
    ck_assert(candidates->len > 0);
    return ((const kernel *)candidates->pdata[0])->name;
}

START_TEST(a_kernel_is_passed_over_only_if_it_cannot_shrink)
{
    dev_info device = describe((struct gpu){.subgroup_size = 128, .local_total = 128, .shared_bytes = 32768});
    ck_assert_str_eq(first_choice(&device, "softmax", "rows=1,cols=4096"), "online");
    ck_assert_str_eq(first_choice(&device, "gemv_q4_0", "m=4096,k=4096"), "subgroup");
    ck_assert_str_eq(first_choice(&device, "gemm", "m=64,k=4096,n_tokens=64,type=f32"), "tiled");
    device.limits.shared_bytes = 16384;
    ck_assert_str_eq(first_choice(&device, "gemv_q4_0", "m=4096,k=4096"), "portable");
    device.limits.local_total = 1024;
    ck_assert_str_eq(first_choice(&device, "gemm", "m=64,k=4096,n_tokens=64,type=f32"), "few_rows");
}

START_TEST(matrices_need_not_be_square)
{
    test_require_recent_shaderc();
    g_autoptr(GError) error = NULL;
    dev_info device = describe((struct gpu){.subgroup_size = 16, .local_total = 1024, .shared_bytes = 65536});
    device.features = UINT32_MAX;
    memcpy(device.limits.matrix, (uint32_t[]){8, 16, 32}, sizeof device.limits.matrix);
    g_autoptr(GPtrArray) square = kernel_find("matrix_split", op_find("gemm", NULL), &error);
    ck_assert(!kernel_runs_on(square->pdata[0], &device, &error) && error_is(error, ERROR_UNSUPPORTED));
    ASSERT_CONTAINS(error->message, "the device's are 8 x 16 x 32");
    g_clear_error(&error);
    ck_assert_str_eq(first_choice(&device, "gemm", "m=4096,k=4096,n_tokens=64,type=f16"), "tiled");

    test_write("own.comp", "#version 450\nvoid main() {}\n");
    const char *path = test_write("own.ini", "[kernel]\nop = negate\nsource = own.comp\nbindings = x, y\n"
                                             "requires = cooperative_matrix\ngroups = matrix_m, matrix_n, matrix_k\n");
    g_autoptr(kernel) own = kernel_load(path, &error);
    REQUIRE(own && kernel_runs_on(own, &device, &error), error);
    op_shape shape;
    REQUIRE(op_shape_make(&shape, own->contract.op, &error, "rows=1,cols=1"), error);
    pass_values values;
    const expression_scope scope = {.kernel = own, .device = &device, .shape = &shape};
    REQUIRE(fit_pass(own->manifest->passes, &scope, &values, &error), error);
    ck_assert_mem_eq(values.command.groups, device.limits.matrix, sizeof device.limits.matrix);
}

START_TEST(a_manifest_may_use_a_new_limits_name_for_its_own)
{
    g_autoptr(GError) error = NULL;
    test_write("own.comp", "#version 450\nvoid main() {}\n");
    const char *path = test_write("own.ini", "[kernel]\nop = negate\nsource = own.comp\nbindings = x, y\n"
                                             "groups = matrix_m, max_local, max_subgroups\n"
                                             "[tune]\nmatrix_m = 5\n[let]\nmax_local = 7\n");
    g_autoptr(kernel) k = kernel_load(path, &error);
    op_shape shape;
    REQUIRE(k && op_shape_make(&shape, k->contract.op, &error, "rows=1,cols=1"), error);
    const dev_info device = describe((struct gpu){.subgroup_size = 64, .local_total = 384});
    const expression_scope scope = {.kernel = k, .device = &device, .shape = &shape};
    pass_values values;
    REQUIRE(fit_pass(k->manifest->passes, &scope, &values, &error), error);
    ck_assert_uint_eq(values.command.groups[0], 5);
    ck_assert_uint_eq(values.command.groups[1], 7);
    ck_assert_uint_eq(values.command.groups[2], 4);
}

START_TEST(a_size_of_subgroup_that_the_driver_offers_is_pinned)
{
    g_autoptr(GError) error = NULL;
    dev_info device = describe((struct gpu){.subgroup_size = 32, .local_total = 1024, .shared_bytes = 65536});
    device.limits.subgroup_min = 8;
    device.limits.workgroup_subgroups = 56;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    dev_restriction restriction;
    REQUIRE(dev_restriction_read(&restriction, "subgroup_size=8", &error), error);
    REQUIRE(dev_restrict(&device, &restriction, notes, &error), error);
    ck_assert_uint_eq(notes->len, 0);
    ck_assert_uint_eq(device.limits.subgroup_size, 8);
    ck_assert_uint_eq(device.limits.subgroup_max, 8);
    ck_assert_uint_eq(device.limits.local_total, 8 * 56);
}

/* Were the probe to show less, every kernel would take its slow path, and no check would fail. */
START_TEST(the_probe_finds_lavapipes_habits)
{
    g_autoptr(dev_device) device = open_vulkan();
    if (!strstr(dev_describe(device)->name, "llvmpipe"))
        test_skip("the habits of %s are not known", dev_describe(device)->name);
    uint32_t habits = 0;
    ck_assert(habits_probe(device, &habits, NULL));
    ck_assert_uint_eq(habits, DEV_ALL_HABITS);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_kernel_that_is_chosen_compiles_and_fits, 0,
                        test_has_time() ? G_N_ELEMENTS(gpus) : USUAL_GPUS);
    tcase_add_test(tests, a_kernel_is_passed_over_only_if_it_cannot_shrink);
    tcase_add_test(tests, matrices_need_not_be_square);
    tcase_add_test(tests, a_manifest_may_use_a_new_limits_name_for_its_own);
    tcase_add_test(tests, a_size_of_subgroup_that_the_driver_offers_is_pinned);
    tcase_add_test(tests, the_probe_finds_lavapipes_habits);
}
