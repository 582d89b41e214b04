/* The sizes of real models, and operands that repeat. */
#include <string.h>

#include "check/suite.h"
#include "faulty.h"
#include "op/generate.h"
#include "op/oracle.h"
#include "op/pick.h"
#include "op/shape.h"
#include "op/tiling.h"

static uint64_t largest_operand(const op_shape *shape)
{
    uint64_t largest = 0;
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        op_extent extent = op_shape_extent(shape, o);
        largest = MAX(largest, extent.rows * extent.cols);
    }
    return largest;
}

static op_shape listed_shape(const op_def *op, const char *text)
{
    g_autoptr(GError) error = NULL;
    op_shape shape;
    REQUIRE(check_listed_read(op, text, &shape, &(unsigned){0}, &error) && op_shape_finish(&shape, &error), error);
    return shape;
}

START_TEST(every_op_has_a_size_past_65535)
{
    for (const op_def *const *op = op_all(); *op; op++) {
        int64_t largest = 0;
        for (const char *const *text = (*op)->real_sizes; text && *text; text++) {
            op_shape shape = listed_shape(*op, *text);
            for (int v = 0; v < (int)op_count_variables(*op); v++)
                largest = MAX(largest, op_kind_of(*op, v) == OP_SIZE ? shape.value[v] : 0);
        }
        for (const char *const *text = (*op)->largest; text && *text; text++)
            listed_shape(*op, *text);
        ck_assert_msg((*op)->describe || largest > 65535, "%s has none", (*op)->name);
    }
}

START_TEST(the_driver_suite_passes_2_to_the_31_for_every_op)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(check_suite) suite = check_suite_load("driver", &error);
    REQUIRE(suite, error);
    for (const op_def *const *op = op_all(); *op; op++) {
        uint64_t largest = 0;
        for (guint g = 0; g < suite->groups->len; g++) {
            const GArray *listed = g_array_index(suite->groups, check_group, g).listed;
            for (guint i = 0; i < listed->len; i++) {
                const check_listed *each = &g_array_index(listed, check_listed, i);
                op_shape shape = listed_shape(each->op, each->text);
                largest = MAX(largest, each->op == *op ? largest_operand(&shape) : 0);
            }
        }
        ck_assert_msg((*op)->describe || largest > 1ULL << 31, "%s has no such case", (*op)->name);
    }
}

/* The period's outputs, repeated, are what the oracle gives for the repeated inputs. */
static void assert_outputs_repeat(const op_case *c, size_t period, const op_shape *part_shape)
{
    g_autoptr(op_data) whole = op_data_generate(c, NULL);
    g_autoptr(op_data) part = op_data_draw(&(op_case){*part_shape, c->recipe, c->seed}, NULL);
    g_autoptr(op_expected) of_whole = op_oracle(whole, &ref_arith_opencl, NULL, NULL, NULL);
    g_autoptr(op_expected) of_part = op_oracle(part, &ref_arith_opencl, NULL, NULL, NULL);
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const op_extent *all = &whole->extent[o], *one = &part->extent[o];
        if (!of_whole->out[o])
            continue;
        g_autofree ref_value *repeated = g_new0(ref_value, all->rows * all->cols);
        op_tile(period, (op_block){repeated, all->rows, all->cols * sizeof *repeated},
                (op_block){of_part->out[o], one->rows, one->cols * sizeof *repeated});
        uint64_t differing = 0;
        for (uint64_t i = 0; i < all->rows * all->cols; i++)
            differing += repeated[i].value != of_whole->out[o][i].value;
        ck_assert_msg(differing == 0, "%s", op_case_id(c));
    }
}

START_TEST(repeated_inputs_give_repeated_outputs)
{
    for (const op_def *const *op = op_all(); *op; op++) {
        op_case c = {.recipe = op_find_recipe(*op, "tiled", NULL)};
        const char *axis = (*op)->split ? (*op)->split : (*op)->tiles;
        g_autofree char *text = g_strdup_printf("%s=600", axis ? axis : "");
        op_shape pinned = {.op = *op}, part;
        for (c.seed = 0; c.recipe >= 0 && c.seed < 8; c.seed++) {
            ck_assert_msg(op_shape_read(&pinned, text, NULL), "%s has no axis to repeat along", (*op)->name);
            const op_picker picker = {&(op_contract){*op, op_all_variables(*op)}, &pinned, 3e6};
            ck_assert(op_pick_shape(&picker, &(rng){c.seed}, &c.shape));
            size_t period = op_tiled_period(&c, &part);
            if (period)
                assert_outputs_repeat(&c, period, &part);
        }
    }
}

static const struct {
    const char *body, *finding;
} negations[] = {
    {"y[i] = -x[i];", NULL},
    {"y[i] = -x[i] * (i == 29999 ? 1.001f : 1);", "y[29999]"},
    {"y[i] = -x[i % (251 * 3)];", "past their bound"},
    {"y[i] = -x[i]; if (i == 29999) y[i + 1] = 0;", "past the end of y"},
};

START_TEST(a_fault_in_any_repeat_is_found)
{
    g_autofree char *source =
        g_strdup_printf("kernel void k(global const float *x, global float *y) { size_t i = get_global_id(0); %s }",
                        negations[_i].body);
    test_write("k.cl", source);
    test_write("k.ini",
               "[kernel]\nop = negate\nsource = k.cl\nentry = k\nbindings = x, y\nlocal = 1\ngroups = rows * cols\n");
    test_output output = test_shell("assay check --kernel k.ini --device opencl --no-sanitize --no-shrink "
                                    "--case negate:rows=10000:cols=3:tiled:1");
    ASSERT_EXIT(output, negations[_i].finding ? 1 : 0);
    ASSERT_CONTAINS(output.out, negations[_i].finding ? negations[_i].finding : "1 passed");
}

START_TEST(millions_of_workgroups_are_a_skip_on_software)
{
    test_write("k.cl",
               "kernel void k(global const float *x, global float *y) { y[get_group_id(0)] = -x[get_group_id(0)]; }");
    test_write("k.ini",
               "[kernel]\nop = negate\nsource = k.cl\nentry = k\nbindings = x, y\nlocal = 1\ngroups = rows * cols\n");
    test_write("sizes.ini", "[sizes]\nreal_sizes = all\n");
    test_output output = test_shell("assay check --kernel k.ini --device opencl --no-sanitize --suite sizes.ini");
    ASSERT_CONTAINS(output.out, "skip: millions of workgroups");
    ASSERT_CONTAINS(output.out, "2 passed, 0 failed, 1 skipped");
}

/* No host has room for these operands, so any attempt to make them would give another reason. */
START_TEST(an_operand_past_the_devices_buffers_is_skipped_before_it_is_made)
{
    test_output output = test_shell("assay check -d vulkan --kernel portable --limits buffer_bytes=1G -v"
                                    " --case negate:rows=4000000:cols=65536:tiled:1");
    ASSERT_CONTAINS(output.out, "GiB is past the limit of vulkan:0");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, an_operand_past_the_devices_buffers_is_skipped_before_it_is_made);
    tcase_add_test(tests, every_op_has_a_size_past_65535);
    tcase_add_test(tests, the_driver_suite_passes_2_to_the_31_for_every_op);
    tcase_add_test(tests, millions_of_workgroups_are_a_skip_on_software);
    tcase_add_test(tests, repeated_inputs_give_repeated_outputs);
    tcase_add_loop_test(tests, a_fault_in_any_repeat_is_found, 0, G_N_ELEMENTS(negations));
}
