/* Operands in f16 and bf16: sound kernels pass with their cases judged, and faulty ones fail, for every op. */
#include <string.h>

#include "faulty.h"
#include "judge/oracle_subject.h"
#include "judge/trial.h"
#include "op/generate.h"
#include "op/pick.h"
#include "op/shape.h"

typedef enum { SOUND, TRUNCATES, HAS_BF16_BITS, LEAVES_TAIL, SWAPS_HALVES, DROPS_A_TERM } behaviour;

static double stored_as(ref_type type, double value)
{
    uint32_t bits = 0;
    ref_store(type, &bits, 0, value);
    return ref_load(type, &bits, 0);
}

/* Also flushes subnormals. */
static double toward_zero(ref_type type, double value)
{
    if (type == REF_F16 && fabs(value) < OP_LEAST_NORMAL_F16)
        return 0;
    return isfinite(value) ? trunc(value / ref_spacing(type, value)) * ref_spacing(type, value) : value;
}

static void store_output(behaviour b, const op_extent *extent, const ref_value *values, const guarded_buffer *buffer)
{
    uint64_t count = extent->rows * extent->cols;
    b = op_rounding_to(extent->type) ? b : SOUND;
    for (uint64_t i = 0; i < count - (b == LEAVES_TAIL); i++) {
        double value = values[b == SWAPS_HALVES ? MIN(i ^ 1, count - 1) : i].value;
        value = op_rounding_to(extent->type) ? stored_as(REF_F32, value) : value;
        value = b == TRUNCATES ? toward_zero(extent->type, value) : value;
        value = b == HAS_BF16_BITS ? stored_as(REF_BF16, value) : value;
        ref_store(extent->type, guarded_row(buffer, extent, i / extent->cols), i % extent->cols, value);
    }
}

/* For each op that sums: a long sum, and the operand whose last but one column, or row, a faulty kernel leaves out. */
static const struct {
    const char *op, *shape, *operand;
    double absent;
    bool is_row;
} sums[] = {
    {"gemv", "m=3,k=8192", "x"},
    {"gemv_q4_0", "m=3,k=8192", "x"},
    {"gemv_q4_0_q8", "m=3,k=8192", "q"},
    {"gemv_q8", "m=3,k=8192,type=q8_0", "q"},
    {"moe_gemv_q8", "m=3,k=4096,n_experts=2,n_used=1,n_tokens=1", "q"},
    {"gemv_i8", "m=3,k=4096", "x"},
    {"gemm", "m=3,k=4096,n_tokens=2", "x"},
    {"moe_gemv", "m=3,k=4096,n_experts=2,n_used=1,n_tokens=1", "x"},
    {"moe_combine", "hidden=2,n_used=300,n_tokens=1", "weight"},
    {"cosine", "rows=9,cols=1024", "b"},
    {"softmax", "rows=9,cols=2048", "x", -INFINITY},
    {"attention", "n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=8,n_kv=1024", "v", .is_row = true},
};

static void drop_a_term(op_data *data)
{
    size_t s = 0;
    while (!g_str_equal(sums[s].op, data->shape.op->name))
        s++;
    int o = op_find_operand(data->shape.op, sums[s].operand, NULL);
    const op_extent *extent = &data->extent[o];
    for (uint64_t i = 0; i < op_data_count(data, o); i++)
        if (sums[s].is_row ? i / extent->cols == extent->rows - 2 : i % extent->cols == extent->cols - 2)
            op_data_set(data, o, i, sums[s].absent);
}

/* A kernel that finds each output as an f32, and then rounds it. */
static bool run(const test_subject *s, const op_shape *shape, guarded_buffer *buffers, uint32_t poison G_GNUC_UNUSED,
                GError **error)
{
    behaviour b = *(const behaviour *)s->self;
    g_autoptr(op_data) data = op_data_new(shape, error);
    for (int o = 0; data && o < OP_MAX_OPERANDS; o++)
        if (data->bytes[o])
            op_rows_gather(&data->extent[o], buffers[o].bytes + buffers[o].bound_from, data->bytes[o]);
    if (data && b == DROPS_A_TERM)
        drop_a_term(data);
    g_autoptr(op_expected) found = data ? op_oracle(data, s->arith, NULL, NULL, error) : NULL;
    for (int o = 0; found && o < OP_MAX_OPERANDS; o++)
        if (found->out[o])
            store_output(b, &data->extent[o], found->out[o], &buffers[o]);
    return found != NULL;
}

static test_verdict judge(const op_case *c, behaviour b)
{
    static const subject_type type = {.run = run};
    test_subject subject = subject_of_oracle(c->shape.op);
    subject.type = &type;
    subject.self = &b;
    test_verdict verdict;
    g_autoptr(GError) error = NULL;
    REQUIRE(trial_run_case(&subject, c, NULL, &verdict, &error), error);
    return verdict;
}

/* A random shape, with one type for the inputs and one for the outputs. */
static op_shape shape_in(const op_def *op, ref_type in, ref_type out, rng *r)
{
    op_shape pinned = {.op = op}, shape;
    for (int o = 0; o < (int)op_count_operands(op); o++) {
        g_autofree char *name = g_strconcat(op->operands[o].name, "_type", NULL);
        int variable = op->operands[o].packed ? -1 : op_find_variable(op, name, NULL);
        if (variable >= 0)
            op_shape_set(&pinned, variable, op->operands[o].role == OP_IN ? in : out);
    }
    const op_picker picker = {.contract = subject_of_oracle(op).contract, .pinned = &pinned, .budget = 3e4};
    ck_assert(op_pick_shape(&picker, r, &shape));
    return shape;
}

static size_t count_ops(void)
{
    return g_strv_length((char **)op_all());
}

static void assert_few_overflow(const op_case *c, const char *id)
{
    g_autoptr(op_data) data = op_data_generate(c, NULL);
    /* A recipe for known answers is never scaled, and the weights of a K format whose scales are 1 are in the hundreds.
     */
    if (data->recipe->simple && data->recipe->step && ref_formats[data->extent[0].type].block_values == 256)
        return;
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_opencl, NULL, NULL, NULL);
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        uint64_t overflows = 0,
                 count = expected->out[o] && op_given_rounding(&c->shape, o) ? op_data_count(data, o) : 0;
        for (uint64_t i = 0; i < count; i++) {
            double value = expected->out[o][i].value;
            overflows += isfinite(value) && isinf(stored_as(data->extent[o].type, value));
        }
        /* What fill stores is a variable, and no input can scale it. */
        ck_assert_msg(overflows <= count / 8 || g_str_equal(c->shape.op->name, "fill"), "%s overflows", id);
    }
}

START_TEST(a_sound_kernel_is_judged_and_passes)
{
    static const ref_type mixes[][2] = {
        {REF_F16, REF_F16}, {REF_BF16, REF_BF16}, {REF_F32, REF_F16}, {REF_F16, REF_F32}, {REF_BF16, REF_F16}};
    const op_def *op = op_all()[_i];
    rng r = rng_stream(1, op->name);
    unsigned cases = 0, passed = 0;
    g_autoptr(GString) skipped = g_string_new(NULL);
    for (size_t m = 0; !op->describe && m < G_N_ELEMENTS(mixes); m++)
        for (int recipe = 0; recipe < (int)op_count_recipes(op); recipe++) {
            op_case c = {.shape = shape_in(op, mixes[m][0], mixes[m][1], &r), .recipe = recipe, .seed = cases++};
            g_autofree char *id = op_case_id(&c);
            test_verdict verdict = judge(&c, cases % 2 ? SOUND : TRUNCATES);
            ck_assert_msg(!status_failed(verdict.status), "%s: %s", id, verdict.message);
            assert_few_overflow(&c, id);
            passed += verdict.status == STATUS_PASS;
            if (verdict.status != STATUS_PASS)
                g_string_append_printf(skipped, "\n%s: %s", id, verdict.message);
        }
    ck_assert_msg(10 * passed >= 9 * cases, "only %u of %u were judged:%.3000s", passed, cases, skipped->str);
}

static bool has_floating_output(const op_shape *shape)
{
    for (int o = 0; o < (int)op_count_operands(shape->op); o++)
        if (shape->op->operands[o].role != OP_IN && op_rounding_to(op_shape_extent(shape, o).type))
            return true;
    return false;
}

START_TEST(a_faulty_store_fails)
{
    const op_def *op = op_all()[_i];
    for (behaviour b = HAS_BF16_BITS; !op->describe && b <= SWAPS_HALVES; b++) {
        rng r = rng_stream(2, op->name);
        bool is_caught = false;
        for (uint64_t seed = 0; seed < 24 && !is_caught; seed++) {
            op_case c = {.shape = shape_in(op, REF_F16, REF_F16, &r), .recipe = op_usual_recipe(op), .seed = seed};
            is_caught = !has_floating_output(&c.shape) || status_failed(judge(&c, b).status);
        }
        bool is_harmless = b == SWAPS_HALVES && g_str_equal(op->name, "fill");
        ck_assert_msg(is_caught || is_harmless, "%s: fault %d passes", op->name, b);
    }
}

START_TEST(one_dropped_term_shows_in_a_narrow_output)
{
    const op_def *op = op_find(sums[_i / 2].op, NULL);
    int out = 0;
    while (op->operands[out].role == OP_IN)
        out++;
    op_case c = {.seed = 1};
    g_autoptr(GError) error = NULL;
    REQUIRE(op_shape_make(&c.shape, op, &error, "%s,%s_type=%s", sums[_i / 2].shape, op->operands[out].name,
                          _i % 2 ? "bf16" : "f16"),
            error);
    while (op->recipes[c.recipe].simple)
        c.recipe++;
    ck_assert_int_eq(judge(&c, SOUND).status, STATUS_PASS);
    ck_assert_int_eq(judge(&c, DROPS_A_TERM).status, STATUS_WRONG);
}

START_TEST(a_cache_is_bf16_only_on_request)
{
    static const char *const declarations[][2] = {
        {"handles", "kv_type"}, {"where", "kv_type == f16 || kv_type == bf16"}, {"types", "k:f16|bf16"}};
    op_contract contract = {.op = op_find("attention", NULL)};
    ck_assert(op_contract_set(&contract, declarations[_i][0], declarations[_i][1], NULL));
    rng r = rng_stream(3, "shapes");
    unsigned found = 0;
    for (int i = 0; i < 20; i++) {
        op_shape shape;
        ck_assert(op_pick_shape(&(op_picker){.contract = &contract, .budget = 1e9}, &r, &shape));
        ck_assert(!op_given_types(&shape));
        found |= 1U << op_shape_extent(&shape, op_find_operand(contract.op, "k", NULL)).type;
    }
    ck_assert_uint_eq(found, 1U << REF_F16 | 1U << (_i ? REF_BF16 : REF_F32));
    op_contract_clear(&contract);
}

/* The kernels of the folder half. */
static const struct {
    const char *op, *bindings, *rows, *params, *operands[4], *shape;
} kernels[] = {
    {"gemv", "w, x, -, y", "m", "k, 0, 0, 0, 0.0", {"w", "x", "x", "y"}, "m=67,k=1031"},
    {"add", "a, b, -, y", "rows", "cols, 0, 0, 0, 0.0", {"a", "b", "b", "y"}, "rows=5,cols=67"},
    {"rms_norm", "x, weight, -, y", "rows", "cols, 0, 0, 0, eps", {"x", "weight", "x", "y"}, "rows=9,cols=257"},
    {"softmax", "x, -, -, y", "rows", "cols, 0, 0, 0, 0.0", {"x", "x", "x", "y"}, "rows=9,cols=257"},
    {"rope",
     "x, table, -, y",
     "n_tokens * n_heads",
     "head_dim, n_heads, 0, 0, 0.0",
     {"x", "table", "x", "y"},
     "n_tokens=3,n_heads=5,head_dim=6"},
    {"attention",
     "q, k, v, out",
     "n_tokens * n_heads",
     "head_dim, n_heads, n_kv_heads, n_kv, scale",
     {"q", "k", "v", "out"},
     "n_tokens=3,n_heads=4,n_kv_heads=2,head_dim=20,n_kv=67"},
};

static void write_kernel(size_t k, bool opencl, const char *types, const char *defines)
{
    const char *const *o = kernels[k].operands;
    g_autofree char *packed =
        g_strdup_printf(", %s_type + 4 * %s_type + 16 * %s_type + 64 * %s_type", o[0], o[1], o[2], o[3]);
    g_autofree char *macro = g_ascii_strup(kernels[k].op, -1);
    g_autofree char *text = g_strdup_printf(
        "[kernel]\nname = half\nop = %s\nsource = ops.%s\nbindings = %s\nparams = %s, %s%s\ngroups = cdiv(%s, 8)\n"
        "local = 8\ndefines = OP_%s%s\ntypes = %s:%s, %s:%s, %s:%s, %s:%s\n",
        kernels[k].op, opencl ? "cl\nentry = run" : "comp\nrequires = storage_16bit", kernels[k].bindings,
        kernels[k].rows, kernels[k].params, opencl ? packed : "", kernels[k].rows, macro, defines, o[0], types, o[1],
        types, o[2], types, o[3], types);
    test_write("k.ini", text);
    ASSERT_EXIT(test_shell("cp %s/* .", test_source("suites/tests/check/half")), 0);
}

START_TEST(kernels_on_drivers_pass)
{
    bool opencl = _i % 2;
    write_kernel(_i / 2, opencl, opencl ? "f32|f16|bf16" : "f16", "");
    g_autoptr(json_t) document = check_json(0, "--kernel k.ini --no-shrink --device %s --shape %s --cases 12",
                                            opencl ? "opencl" : "vulkan", kernels[_i / 2].shape);
    ck_assert_uint_ge(summary_of(document, "pass"), 12);
    ck_assert_uint_ge(summary_of(document, "pass"), 9 * summary_of(document, "skip"));
}

START_TEST(undeclared_f16_sums_fail_and_replay)
{
    write_kernel(0, true, "f16", ", F16_SUMS");
    ASSERT_EXIT(test_shell("assay check --kernel k.ini -d opencl --repro r "
                           "--case gemv:m=67:k=256:type=f16:x_type=f16:y_type=f16:uniform:1"),
                1);
    ASSERT_EXIT(test_shell("assay check --replay r -d opencl"), 1);
}

static const char *const mistakes[][2] = {
    {"x", "lacks its type"}, {"x:i32", "cannot be i32"}, {"x:f17", "unknown type"}, {"ids:f16", "is fixed"}};

START_TEST(bad_types_are_refused)
{
    op_contract contract = {.op = op_find("moe_gemv", NULL)};
    g_autoptr(GError) error = NULL;
    ck_assert(!op_contract_set(&contract, "types", mistakes[_i][0], &error));
    ASSERT_CONTAINS(error->message, mistakes[_i][1]);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_sound_kernel_is_judged_and_passes, 0, (int)count_ops());
    tcase_add_loop_test(tests, a_faulty_store_fails, 0, (int)count_ops());
    tcase_add_loop_test(tests, one_dropped_term_shows_in_a_narrow_output, 0, 2 * G_N_ELEMENTS(sums));
    tcase_add_loop_test(tests, a_cache_is_bf16_only_on_request, 0, 3);
    tcase_add_loop_test(tests, bad_types_are_refused, 0, G_N_ELEMENTS(mistakes));
    tcase_add_loop_test(tests, kernels_on_drivers_pass, 0, 2 * G_N_ELEMENTS(kernels));
    tcase_add_test(tests, undeclared_f16_sums_fail_and_replay);
}
