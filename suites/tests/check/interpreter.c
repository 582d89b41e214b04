/* The interpreter of SPIR-V finds no fault in the built-in kernels, and computes what the oracle does. */
#include "sanitize/interpreter.h"
#include "judge/judge.h"
#include "op/generate.h"
#include "op/pick.h"
#include "op/shape.h"
#include "paper_device.h"
#include "support.h"

static void judge_interpreted(const kernel *k, const op_case *c, GBytes *outputs)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(op_data) data = op_data_generate(c, &error);
    REQUIRE(data, error);
    uint8_t *got[OP_MAX_OPERANDS] = {0};
    uint8_t *next = (uint8_t *)g_bytes_get_data(outputs, NULL);
    for (size_t o = 0; o < op_count_operands(c->shape.op); o++) {
        if (c->shape.op->operands[o].role == OP_IN)
            continue;
        got[o] = next;
        next += data->extent[o].rows * data->extent[o].row_bytes;
    }
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_shader, &k->contract, got, &error);
    REQUIRE(expected, error);
    test_verdict verdict = {0};
    judge_outputs(data, expected, got, NULL, &k->contract, &verdict);
    ck_assert_msg(!status_failed(verdict.status), "%s of %s: %s", k->name, c->shape.op->name, verdict.message);
}

/* False if the kernel has no shape within the budget that fits the device. */
static bool interpret_a_case(launcher *l, const kernel *k, double budget, uint64_t seed)
{
    const dev_info *device = dev_describe(launcher_device(l));
    op_case c = {.recipe = op_usual_recipe(k->contract.op), .seed = seed};
    rng r = rng_stream(seed, k->name);
    if (!kernel_speaks(k, DEV_VULKAN) || !kernel_runs_on(k, device, NULL))
        return false;
    bool fits = false;
    for (int tries = 0; tries < 20 && !fits; tries++)
        fits = op_pick_shape(&(op_picker){.contract = &k->contract, .budget = budget}, &r, &c.shape) &&
               kernel_fits(k, device, &c.shape, 0, NULL);
    if (!fits)
        return false;
    g_autoptr(GError) error = NULL;
    g_autofree char *id = op_case_id(&c);
    g_autoptr(host_launch) run = host_launch_new(l, k, &c, &error);
    ck_assert_msg(run && interpreter_check(run, G_MAXINT64, &error), "%s on %s: %s", k->name, id, error->message);
    g_autoptr(GBytes) outputs = host_launch_outputs(run);
    judge_interpreted(k, &c, outputs);
    ck_assert_pstr_eq(host_launch_overread(run), NULL);
    return true;
}

START_TEST(it_agrees_with_the_oracle)
{
    static const char *const ops[] = {"gemv_q4_0", "softmax", "rope", "moe_combine", "attention", "gemm", "moe_route"};
    g_autoptr(GError) error = NULL;
    dev_info device;
    REQUIRE(dev_enumerate(DEV_VULKAN, &device, 1, &error), error);
    g_autoptr(launcher) l = launcher_open(&device, &error);
    REQUIRE(l, error);
    size_t ran = 0;
    for (const op_def *const *op = op_all(); *op; op++) {
        bool wanted = false;
        for (size_t i = 0; i < G_N_ELEMENTS(ops); i++)
            wanted |= g_str_equal(ops[i], (*op)->name);
        const GPtrArray *kernels = kernel_builtins(*op);
        for (guint i = 0; wanted && i < kernels->len; i++)
            ran += interpret_a_case(l, kernels->pdata[i], 1e5, 1);
    }
    ck_assert_uint_ge(ran, G_N_ELEMENTS(ops));
}

/* With the subgroups of 32 and the matrices of 16 that no software driver has. */
START_TEST(the_kernels_for_gpus_are_clean_on_a_card)
{
    test_require_recent_shaderc();
    g_autoptr(launcher) l = paper_launcher(32, 16);
    for (const op_def *const *op = op_all(); *op; op++) {
        const GPtrArray *kernels = kernel_builtins(*op);
        for (guint i = 0; i < kernels->len; i++) {
            const kernel *k = kernels->pdata[i];
            bool is_wanted = test_has_time() ? k->features || k->manifest->suits : k->features & DEV_COOPERATIVE_MATRIX;
            if (!is_wanted || !kernel_speaks(k, DEV_VULKAN))
                continue;
            for (uint64_t seed = 1; seed <= (test_has_time() ? 4 : 1); seed++)
                ck_assert_msg(interpret_a_case(l, k, 3e5, seed), "%s of %s has no case", k->name, (*op)->name);
        }
    }
}

/* Adreno's subgroups are wider than most of what the kernels share out among them. Some kernels are passed over. */
START_TEST(they_are_clean_with_subgroups_of_128)
{
    test_require_recent_shaderc();
    g_autoptr(launcher) l = paper_launcher(128, test_has_time() ? 16 : 0);
    size_t ran = 0;
    for (const op_def *const *op = op_all(); *op; op++) {
        const GPtrArray *kernels = kernel_builtins(*op);
        for (guint i = 0; i < kernels->len; i++) {
            const kernel *k = kernels->pdata[i];
            bool is_wanted = k->features & DEV_SUBGROUPS && (test_has_time() || !k->manifest->brief_cases);
            ran += is_wanted && interpret_a_case(l, k, 1e5, 1);
        }
    }
    ck_assert_uint_ge(ran, 15);
}

/* Small shapes choose only a few of them. */
START_TEST(each_tile_of_a_product_is_clean_on_a_card)
{
    static const int tiles[] = {1424141, 424141, 424142,  1424142, 424181, 1424181,
                                428181,  442141, 1442141, 222124,  222118, 212118};
    test_require_recent_shaderc();
    g_autoptr(launcher) l = paper_launcher(32, 16);
    for (size_t i = 0; i < (test_has_time() ? G_N_ELEMENTS(tiles) : 1); i++) {
        g_autofree char *spec = g_strdup_printf("matrix_split:TILE=%d", tiles[i]);
        g_autoptr(GPtrArray) found = kernel_find(spec, op_find("gemm", NULL), NULL);
        ck_assert_msg(interpret_a_case(l, found->pdata[0], 3e5, i + 1), "%s has no case", spec);
    }
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_kernels_for_gpus_are_clean_on_a_card);
    tcase_add_test(tests, they_are_clean_with_subgroups_of_128);
    tcase_add_test(tests, each_tile_of_a_product_is_clean_on_a_card);
    tcase_add_test(tests, it_agrees_with_the_oracle);
}
