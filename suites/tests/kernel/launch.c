/* From a manifest to commands: macros, passes, slices, and outputs that need preparing. */
#include "fixture.h"
#include "kernel/language.h"
#include "kernel/manifest.h"

static const dev_command *command_at(const GArray *commands, size_t index)
{
    ck_assert_uint_lt(index, commands->len);
    return &g_array_index(commands, dev_command, index);
}

static const char SUMS[] = "#version 450\n"
                           "layout(local_size_x_id = 3) in;\n"
                           "layout(binding = 0) readonly buffer Z { float z[]; };\n"
                           "layout(binding = 1) readonly buffer W { float weight[]; };\n"
                           "layout(binding = 2) buffer T { float terms[]; };\n"
                           "layout(binding = 4) buffer O { float result[]; };\n"
                           "layout(push_constant) uniform P { uint hidden; };\n"
                           "void main() {\n"
                           "    uint r = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;\n"
                           "    if (r >= hidden) return;\n"
                           "#ifdef MULTIPLY\n"
                           "    terms[row * hidden + r] = weight[row] * z[row * hidden + r];\n"
                           "#else\n"
                           "    REAL sum = KEEP ? result[row * hidden + r] : 0.0;\n"
                           "    for (uint s = 0; s < USED; s++) sum += terms[(row * USED + s) * hidden + r];\n"
                           "    result[row * hidden + r] = sum;\n"
                           "#endif\n"
                           "}\n";

static const char TWO_PASSES[] = "[kernel]\n"
                                 "op = moe_combine\n"
                                 "source = k.comp\n"
                                 "bindings = z, weight, terms, -, out\n"
                                 "params = hidden\n"
                                 "constants = 3=WIDTH\n"
                                 "[tune]\n"
                                 "WIDTH = 16, 8\n"
                                 "[scratch]\n"
                                 "idle = 20\n"
                                 "terms = 4 * hidden * n_used * n_tokens\n"
                                 "[pass multiply]\n"
                                 "defines = MULTIPLY\n"
                                 "groups = cdiv(hidden, WIDTH), n_tokens * n_used\n"
                                 "[pass keep]\n"
                                 "when = accumulate\n"
                                 "defines = USED=n_used, KEEP=true, REAL=highp float\n"
                                 "groups = cdiv(hidden, WIDTH), n_tokens\n"
                                 "[pass replace]\n"
                                 "defines = USED=n_used, KEEP=false, REAL=float\n"
                                 "groups = cdiv(hidden, WIDTH), n_tokens, !accumulate\n";

START_TEST(passes_run_in_order_through_scratch)
{
    launcher *l = fixture_launcher(_i == DEV_OPENCL ? DEV_VULKAN : _i);
    test_write("k.comp", SUMS);
    kernel *k = fixture_load(TWO_PASSES);
    if (_i == DEV_OPENCL) { /* which has no GLSL: this round tries the other width */
        ck_assert(!kernel_speaks(k, DEV_OPENCL));
        ck_assert(kernel_set(k, "WIDTH", 8, NULL));
    }
    ASSERT_PASSES(l, k, "hidden=37,n_used=3,n_tokens=2");
    ASSERT_PASSES(l, k, "hidden=37,n_used=2,n_tokens=2,accumulate=1");
}

START_TEST(a_pipeline_serves_all_shapes_with_its_macros)
{
    launcher *l = fixture_launcher(DEV_VULKAN);
    test_write("k.comp", SUMS);
    const kernel *k = fixture_load(TWO_PASSES);
    const GArray *first = fixture_plan(l, fixture_launch(l, k, "hidden=4,n_used=2,n_tokens=1"));
    const GArray *wider = fixture_plan(l, fixture_launch(l, k, "hidden=40,n_used=2,n_tokens=3"));
    const GArray *more = fixture_plan(l, fixture_launch(l, k, "hidden=4,n_used=3,n_tokens=1"));
    ck_assert_uint_eq(first->len, 2);
    ck_assert_ptr_eq(command_at(first, 1)->pipeline, command_at(wider, 1)->pipeline);
    ck_assert_ptr_eq(command_at(first, 0)->pipeline, command_at(more, 0)->pipeline);
    ck_assert_ptr_ne(command_at(first, 1)->pipeline, command_at(more, 1)->pipeline);
}

START_TEST(the_standing_macros_are_set)
{
    launcher *l = fixture_launcher(DEV_VULKAN);
    fixture_device(l)->kind = DEV_SOFTWARE;
    fixture_device(l)->limits.subgroup_size = 32;
    test_write("k.comp", "#version 450\n"
                         "#if defined(ASSAY_VULKAN) && defined(ASSAY_SOFTWARE) && !defined(ASSAY_GLES) && \\\n"
                         "    TYPE == TYPE_Q4_K && TYPE_F32 == 0 && BYTES == 144 && LANES == 32 && FLAG && ROWS == 2\n"
                         "#error all are right\n"
                         "#endif\n");
    const kernel *k = fixture_load("[kernel]\nop = gemv\nsource = k.comp\nbindings = w, x, y\ngroups = 1\n"
                                   "defines = TYPE=type, BYTES=type_bytes, LANES=subgroup_size, FLAG\n"
                                   "[tune]\nROWS = 2, 1\n");
    ASSERT_CONTAINS(fixture_failure(l, k, "m=1,k=256,type=q4_k", ERROR_INPUT),
                    "k.comp:4: error: '#error' : all are right");
}

START_TEST(where_may_name_the_device)
{
    launcher *l = fixture_launcher(DEV_VULKAN);
    dev_info *device = fixture_device(l);
    device->limits.shared_bytes = 1024;
    device->limits.matrix_size = 8;
    test_write("k.comp", "#version 450\n");
    const kernel *k = fixture_load("[kernel]\nop = gemv\nsource = k.comp\nbindings = w, x, y\ngroups = 1\n"
                                   "where = m % 2 == 0 && k * matrix_size <= shared_bytes && k > 3\n");
    ck_assert_str_eq(k->contract.where, "m % 2 == 0 && k > 3");
    op_shape fits = fixture_shape(k, "m=2,k=128"), too_long = fixture_shape(k, "m=2,k=129");
    ck_assert(kernel_fits(k, device, &fits, 0, NULL));
    ck_assert(!kernel_fits(k, device, &too_long, 0, NULL));
}

static const char GEMM[] = "__kernel void gemm(__global const float *w, __global const float *x, __global float *y,\n"
                           "                   uint k, uint w_offset, uint y_offset, uint y_stride)\n"
                           "{\n"
                           "    size_t row = get_global_id(0), token = get_global_id(1);\n"
                           "    float sum = 0;\n"
                           "    for (uint i = 0; i < k; i++)\n"
                           "        sum += w[w_offset + row * k + i] * x[token * k + i];\n"
                           "    y[y_offset + token * y_stride + row] += sum;\n"
                           "}\n";

static const char GEMM_MANIFEST[] = "[kernel]\nop = gemm\nsource = k.cl\nentry = gemm\nbindings = w, x, y\nzeroed = y\n"
                                    "params = k, w_offset, y_offset, y_stride\nlocal = 3\ngroups = m / 3, n_tokens\n"
                                    "where = m % 3 == 0\n";

enum { SMALL_BINDING = 1 << 20 };

START_TEST(an_operand_past_the_binding_limit_runs_in_slices)
{
    static const char *const examples[] = {"glsl.ini", "opencl.ini", "glsl.ini", "wgsl.ini"};
    launcher *l = fixture_launcher(_i);
    fixture_device(l)->limits.binding_bytes = SMALL_BINDING;
    g_autofree char *path = g_build_filename(test_source("docs/examples/gemv_q4_0"), examples[_i], NULL);
    g_autoptr(kernel) k = kernel_load(path, NULL);
    const char *shape = "m=40001,k=96";
    ASSERT_PASSES(l, k, shape);

    const launch *what = fixture_launch(l, k, shape);
    const GArray *commands = fixture_plan(l, what);
    ck_assert_uint_eq(commands->len, 3);
    for (int slot = 0; slot < 3; slot++) {
        dev_span last = command_at(commands, 2)->spans[slot];
        ck_assert_uint_eq(last.offset + last.bytes, what->operands[slot].bytes);
    }
}

START_TEST(slices_keep_offsets_strides_and_the_kernels_condition)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    fixture_device(l)->limits.binding_bytes = SMALL_BINDING;
    test_write("k.cl", GEMM);
    const kernel *k = fixture_load(GEMM_MANIFEST);
    ASSERT_PASSES(l, k, "m=9003,k=67,n_tokens=2");
    ASSERT_PASSES(l, k, "m=9003,k=67,n_tokens=3,w_offset=5,y_offset=3,y_stride=9010");

    k = fixture_load(fixture_edit(GEMM_MANIFEST, "y_stride", "m"));
    ASSERT_PASSES(l, k, "m=9003,k=67,n_tokens=1");
    ASSERT_CONTAINS(fixture_failure(l, k, "m=9003,k=67,n_tokens=2", ERROR_UNSUPPORTED), "must take y_stride");
}

START_TEST(what_fits_is_what_can_be_planned)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    fixture_device(l)->limits.binding_bytes = 1 << 14;
    fixture_device(l)->limits.groups[0] = 100;
    test_write("k.cl", GEMM);
    const kernel *k = fixture_load(GEMM_MANIFEST);
    rng r = {1};
    int fitting = 0, rounds = 300;
    for (int round = 0; round < rounds; round++) {
        g_autofree char *shape = g_strdup_printf("m=%d,k=%d,n_tokens=%d", 3 * (int)rng_between(&r, 1, 200),
                                                 (int)rng_between(&r, 1, 60), (int)rng_between(&r, 1, 20));
        const launch *what = fixture_launch(l, k, shape);
        g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
        bool fits = kernel_fits(k, fixture_device(l), what->shape, 56, NULL);
        ck_assert_msg(fits == launcher_plan(l, what, commands, NULL), "they disagree at %s", shape);
        if (fits) { /* the device table refuses a span that is too long or not aligned */
            g_autoptr(GError) error = NULL;
            g_autoptr(dev_list) list =
                dev_list_new(launcher_device(l), command_at(commands, 0), commands->len, false, &error);
            REQUIRE(list, error);
        }
        fitting += fits;
    }
    ck_assert(fitting > rounds / 10 && fitting < rounds - rounds / 10);
}

START_TEST(in_place_on_two_buffers_copies_the_rows_first)
{
    launcher *l = fixture_launcher(DEV_OPENCL);
    test_write("k.cl", "__kernel void flip(__global float *v, uint stride)\n"
                       "{ v[get_global_id(1) * stride + get_global_id(0)] *= -1; }\n");
    const kernel *k = fixture_load("[kernel]\nop = negate\nsource = k.cl\nentry = flip\nbindings = x=y\n"
                                   "params = x_stride\nlocal = 1\ngroups = cols, rows\n");
    launch what = *fixture_launch(l, k, "rows=2,cols=2,x_stride=3,y_stride=3");
    const float x[] = {1, 2, 3, 4, 5}, expected[] = {-1, -2, 0, -4, -5};
    float y[G_N_ELEMENTS(x)] = {0};
    const GArray *commands = fixture_plan(l, &what);
    g_autoptr(GError) error = NULL;
    g_autoptr(dev_list) list = dev_list_new(launcher_device(l), command_at(commands, 0), commands->len, false, &error);
    REQUIRE(list && dev_write((dev_span){what.operands[0].buffer, 0, sizeof x}, x, &error) &&
                dev_list_run(list, NULL, &error) &&
                dev_read((dev_span){what.operands[1].buffer, 0, sizeof y}, y, &error),
            error);
    for (size_t i = 0; i < G_N_ELEMENTS(y); i++)
        ck_assert_float_eq(y[i], expected[i]);

    what.operands[1] = what.operands[0];
    ck_assert_uint_eq(fixture_plan(l, &what)->len, 1);
}

static int rank(const kernel *k, dev_kind kind)
{
    int wanted = kind == DEV_SOFTWARE ? SUITS_SOFTWARE : SUITS_GPU;
    return k->manifest->suits == SUITS_ANY ? 1 : (int)k->manifest->suits == wanted ? 0 : 2;
}

START_TEST(candidates_come_by_suitability_and_then_by_priority)
{
    dev_info device = *fixture_device(fixture_launcher(DEV_VULKAN));
    device.kind = _i;
    op_shape shape;
    ck_assert(op_shape_make(&shape, op_find("gemv_q4_0", NULL), NULL, "m=4096,k=4096"));
    g_autoptr(GPtrArray) candidates = kernel_candidates(&device, &shape);
    ck_assert_uint_gt(candidates->len, 0);
    for (size_t i = 0; i < candidates->len; i++) {
        const kernel *k = candidates->pdata[i], *before = candidates->pdata[i - (i > 0)];
        ck_assert_ptr_eq(k->language, &language_glsl);
        ck_assert_int_le(rank(before, _i), rank(k, _i));
        ck_assert(rank(before, _i) < rank(k, _i) || before->manifest->priority >= k->manifest->priority);
    }
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, candidates_come_by_suitability_and_then_by_priority, DEV_SOFTWARE, DEV_DISCRETE + 1);
    tcase_add_loop_test(tests, passes_run_in_order_through_scratch, 0, TEST_APIS);
    tcase_add_test(tests, a_pipeline_serves_all_shapes_with_its_macros);
    tcase_add_test(tests, the_standing_macros_are_set);
    tcase_add_test(tests, where_may_name_the_device);
    tcase_add_loop_test(tests, an_operand_past_the_binding_limit_runs_in_slices, 0, TEST_APIS);
    tcase_add_test(tests, slices_keep_offsets_strides_and_the_kernels_condition);
    tcase_add_test(tests, what_fits_is_what_can_be_planned);
    tcase_add_test(tests, in_place_on_two_buffers_copies_the_rows_first);
}
