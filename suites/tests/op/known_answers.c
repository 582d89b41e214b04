/* Small inputs on which other projects went wrong, through all four gates with every built-in kernel that takes them.
 */
#include "judge/kernel_subject.h"
#include "judge/trial.h"
#include "op/ops/rope.h"
#include "op/shape.h"
#include "support.h"

static dev_device *device;
static launcher *planner;

static void open_device(int api)
{
    test_api(api);
    g_autoptr(GError) error = NULL;
    dev_info info;
    REQUIRE(dev_enumerate(api, &info, 1, &error), error);
    device = dev_open(&info, &error);
    REQUIRE(device, error);
    planner = launcher_new(device);
}

static void close_device(void)
{
    launcher_free(planner);
    dev_close(device);
}

static op_data *zeros(const char *op, const char *shape_text)
{
    g_autoptr(GError) error = NULL;
    op_shape shape;
    REQUIRE(op_shape_make(&shape, op_find(op, NULL), &error, "%s", shape_text), error);
    op_data *data = op_data_new(&shape, &error);
    REQUIRE(data, error);
    return data;
}

typedef struct {
    const double *values;
    size_t count;
} pattern;

/* Values that repeat to the end of an operand. */
#define CYCLE(...) ((pattern){(const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)})

static void set(op_data *data, const char *name, pattern p)
{
    int o = op_find_operand(data->shape.op, name, NULL);
    for (size_t i = 0; i < data->extent[o].rows * data->extent[o].cols; i++)
        op_data_set(data, o, i, p.values[i % p.count]);
}

/* Every weight is nibble - 8. */
static void set_q4_0(op_data *data, int nibble)
{
    size_t bytes = data->extent[0].rows * data->extent[0].row_bytes;
    memset(data->bytes[0], nibble * 0x11, bytes);
    for (size_t at = 0; at < bytes; at += 18)
        memcpy(data->bytes[0] + at, "\x00\x3C", 2);
}

typedef struct {
    const kernel *kernel;
    op_data outputs;
} answer;

static void answer_free(void *data)
{
    answer *a = data;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        g_free(a->outputs.bytes[o]);
    g_free(a);
}

/* The answers of the kernels that take the case, of which there is at least one. `poison` may be NULL. */
static GPtrArray *ask(const op_data *data, const uint32_t *poison)
{
    GPtrArray *answers = g_ptr_array_new_with_free_func(answer_free);
    const GPtrArray *kernels = kernel_builtins(data->shape.op);
    const dev_info *info = dev_describe(device);
    for (size_t i = 0; i < kernels->len; i++) {
        const kernel *k = kernels->pdata[i];
        if (!kernel_speaks(k, info->api) || !kernel_runs_on(k, info, NULL) ||
            !kernel_fits(k, info, &data->shape, GUARD_BYTES, NULL))
            continue;
        answer *a = g_new0(answer, 1);
        a->kernel = k;
        memcpy(a->outputs.extent, data->extent, sizeof data->extent);
        a->outputs.shape = data->shape;
        g_ptr_array_add(answers, a);
        g_autoptr(GError) error = NULL;
        test_subject subject = subject_on_launcher(k, planner);
        test_verdict verdict = {0};
        REQUIRE(trial_run(&subject, data, NULL, &(trial_options){.poison = poison, .keep = a->outputs.bytes}, &verdict,
                          &error),
                error);
        ck_assert_msg(verdict.status == STATUS_PASS, "%s: %s", k->name, verdict.message);
    }
    ck_assert_uint_gt(answers->len, 0);
    return answers;
}

/* The gates have held each answer to the oracle's bound. This ties it to the value known beforehand: within a few ULP,
 * or within a few of f16's for a kernel that declares a rounding or finds its own sines. */
static void expect(const GPtrArray *answers, const char *name, pattern p)
{
    for (size_t n = 0; n < answers->len; n++) {
        const answer *a = answers->pdata[n];
        g_autofree char *roundings = op_contract_roundings(&a->kernel->contract);
        bool own_sines = g_str_equal(a->outputs.shape.op->name, "rope") && a->kernel->contract.unbound & 2;
        double precision = roundings || own_sines ? 0x1p-8 : 0x1p-21;
        int o = op_find_operand(a->outputs.shape.op, name, NULL);
        for (size_t i = 0; i < a->outputs.extent[o].rows * a->outputs.extent[o].cols; i++) {
            double got = op_data_get(&a->outputs, o, i), want = p.values[i % p.count];
            if (!isnan(want) && !(fabs(got - want) <= precision * fmax(fabs(want), 1)))
                ck_abort_msg("%s: %s[%zu] is %.9g, not %.9g", a->kernel->name, name, i, got, want);
        }
    }
}

/* In a pattern of results. */
#define ANY NAN

static void expect_of(const op_data *data, const char *name, pattern p)
{
    g_autoptr(GPtrArray) answers = ask(data, NULL);
    expect(answers, name, p);
}

static void expect_q4_0(const char *shape, int nibble, double x, double y)
{
    g_autoptr(op_data) data = zeros("gemv_q4_0", shape);
    set_q4_0(data, nibble);
    set(data, "x", CYCLE(x));
    expect_of(data, "y", CYCLE(y));
}

START_TEST(q4_0_sums_pass_the_range_of_f16_and_reach_every_row)
{
    open_device(_i);
    expect_q4_0("m=1,k=32", 0, 300, -76800);
    expect_q4_0("m=129,k=32", 9, 1, 32);
    expect_q4_0("m=65536,k=32", 9, 1, 32);
    expect_q4_0("m=65537,k=32", 9, 1, 32);
}

START_TEST(q4_0_weights_past_the_binding_limit_reach_the_last_row)
{
    open_device(DEV_VULKAN);
    if (dev_describe(device)->kind != DEV_SOFTWARE)
        test_skip("the case is sized for Lavapipe's 128 MiB");
    expect_q4_0("m=58255,k=4096", 9, 1, 4096);
}

START_TEST(rms_norm_takes_large_values_short_rows_and_weights_at_an_offset)
{
    open_device(_i);
    g_autoptr(op_data) large = zeros("rms_norm", "rows=1,cols=64");
    set(large, "x", CYCLE(300));
    set(large, "weight", CYCLE(1));
    expect_of(large, "y", CYCLE(1));

    g_autoptr(op_data) five = zeros("rms_norm", "rows=1,cols=5");
    set(five, "x", CYCLE(0, 0, 0, 0, -3));
    set(five, "weight", CYCLE(1));
    expect_of(five, "y", CYCLE(0, 0, 0, 0, -2.2360618));

    g_autoptr(op_data) view = zeros("rms_norm", "rows=1,cols=4,weight_offset=64");
    set(view, "x", CYCLE(1));
    set(view, "weight", CYCLE(1, 2, 3, 4));
    const uint32_t nines[] = {0x41100000, 0x41100000};
    g_autoptr(GPtrArray) answers = ask(view, nines);
    expect(answers, "y", CYCLE(0.999995, 1.99999, 2.999985, 3.99998));
}

START_TEST(silu_survives_large_gates)
{
    open_device(_i);
    g_autoptr(op_data) data = zeros("silu_mul", "rows=1,cols=2");
    set(data, "gate", CYCLE(-100, 100));
    set(data, "up", CYCLE(1));
    expect_of(data, "y", CYCLE(0, 100));
}

START_TEST(softmax_finds_its_maximum_at_every_index)
{
    open_device(_i);
    g_autoptr(op_data) data = zeros("softmax", "rows=1024,cols=1024");
    /* A period of one more than a row runs down the diagonal. */
    set(data, "x", (pattern){(const double[1025]){200}, 1025});
    expect_of(data, "y", (pattern){(const double[1025]){1}, 1025});
}

static op_data *rope_of_ones(const char *shape, ref_rope_shape angles)
{
    op_data *data = zeros("rope", shape);
    set(data, "x", CYCLE(1));
    angles.base = 10000;
    op_rope_table(&angles, NULL, (float *)data->bytes[op_find_operand(data->shape.op, "table", NULL)]);
    return data;
}

START_TEST(rope_keeps_its_angle_at_a_far_position)
{
    open_device(_i);
    g_autoptr(op_data) data = rope_of_ones("n_tokens=1,n_heads=1,head_dim=8,pos=131071",
                                           (ref_rope_shape){.n_tokens = 1, .n_rot = 8, .pos = 131071});
    expect_of(data, "y", CYCLE(cos(131071) - sin(131071), sin(131071) + cos(131071), ANY, ANY, ANY, ANY, ANY, ANY));
}

START_TEST(rope_in_place_leaves_what_it_does_not_turn)
{
    open_device(_i);
    ref_rope_shape angles = {.n_tokens = 3, .n_rot = 4, .pos = 5};
    g_autoptr(op_data) partial = rope_of_ones("n_tokens=3,n_heads=2,head_dim=8,n_rot=4,pos=5", angles);
    expect_of(partial, "y", CYCLE(ANY, ANY, ANY, ANY, 1, 1, 1, 1));

    /* Here the other four are padding, which the integrity gate watches. */
    g_autoptr(op_data) view = rope_of_ones("n_tokens=3,n_heads=1,head_dim=4,pos=5,x_stride=8,y_stride=8", angles);
    g_autoptr(GPtrArray) answers = ask(view, NULL);
    bool in_place = false;
    for (size_t i = 0; i < answers->len; i++)
        in_place = in_place ||
                   ((answer *)answers->pdata[i])->kernel->contract.in_place[op_find_operand(view->shape.op, "y", NULL)];
    ck_assert(in_place);
}

START_TEST(attention_survives_one_very_negative_score)
{
    open_device(_i);
    g_autoptr(op_data) data = zeros("attention", "n_tokens=1,n_heads=1,n_kv_heads=1,head_dim=64,n_kv=1");
    set(data, "q", CYCLE(32));
    set(data, "k", CYCLE(-32));
    set(data, "v", CYCLE(1));
    expect_of(data, "out", CYCLE(1));
}

/* The slots after the live ones are the guard zone. */
START_TEST(attention_ignores_what_stale_slots_hold)
{
    static const uint32_t fillers[][2] = {
        {0, 0}, {0x447A0000, 0x447A0000}, {0x7F800000, 0x7F800000}, {0x7FC00000, 0x7FC00000}};
    open_device(_i);
    g_autoptr(op_data) data = zeros("attention", "n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=32,n_kv=2");
    set(data, "q", CYCLE(0.3, -1, 0.7));
    set(data, "k", CYCLE(0.1, 0.9, -0.4, 0.2, -0.8));
    set(data, "v", CYCLE(1, -2, 3, 0.5, 7, -1, 0.1));
    int out = op_find_operand(data->shape.op, "out", NULL);
    g_autoptr(GPtrArray) first = ask(data, fillers[0]);
    for (size_t f = 1; f < G_N_ELEMENTS(fillers); f++) {
        g_autoptr(GPtrArray) again = ask(data, fillers[f]);
        for (size_t i = 0; i < first->len; i++)
            ck_assert_mem_eq(((answer *)again->pdata[i])->outputs.bytes[out],
                             ((answer *)first->pdata[i])->outputs.bytes[out], data->extent[out].row_bytes);
    }
}

START_TEST(routing_breaks_ties_downward_and_survives_nan)
{
    open_device(_i);
    g_autoptr(op_data) data = zeros("moe_route", "n_tokens=1,n_experts=4,n_used=2");
    set(data, "scores", CYCLE(2, 1, 1, 0));
    expect_of(data, "ids", CYCLE(0, 1));

    set(data, "scores", CYCLE(NAN));
    g_autoptr(GPtrArray) answers = ask(data, NULL);
    for (size_t i = 0; i < answers->len; i++) {
        const uint32_t *ids =
            (void *)((answer *)answers->pdata[i])->outputs.bytes[op_find_operand(data->shape.op, "ids", NULL)];
        ck_assert(ids[0] < 4 && ids[1] < 4 && ids[0] != ids[1]);
    }
}

/* Three tokens whose two slots all name one expert. Expert 0 gives 8 and expert 1 gives 4. */
static void expect_mixture(double expert, double result)
{
    g_autoptr(op_data) experts = zeros("moe_gemv", "m=1,k=4,n_experts=2,n_used=2,n_tokens=3");
    set(experts, "w", CYCLE(2, 2, 2, 2, 1, 1, 1, 1));
    set(experts, "ids", CYCLE(expert));
    set(experts, "x", CYCLE(1));
    expect_of(experts, "y", CYCLE(result));

    g_autoptr(op_data) mixture = zeros("moe_combine", "hidden=1,n_used=2,n_tokens=3");
    set(mixture, "z", CYCLE(result));
    set(mixture, "weight", CYCLE(0.25, 0.75));
    expect_of(mixture, "out", CYCLE(result));
}

/* Outputs and scratch buffers start full of NaN. */
START_TEST(an_expert_may_be_named_twice_or_never)
{
    open_device(_i);
    expect_mixture(1, 4);
    expect_mixture(0, 8);
}

/* Beyond what the gates ask: a model's cache is the oracle's, bit for bit. */
START_TEST(portable_conversion_is_exact_from_f16_and_rounds_to_nearest_even)
{
    enum { FINITE = 0x7C00 };
    open_device(_i);
    g_autoptr(op_data) widen = zeros("convert", "rows=2,cols=31744,from=f16,to=f32");
    g_autoptr(op_data) narrow = zeros("convert", "rows=2,cols=31744,from=f32,to=f16");
    for (size_t i = 0; i < 2 * FINITE; i++) {
        ((uint16_t *)widen->bytes[0])[i] = (uint16_t)(i % FINITE | i / FINITE << 15);
        double value = op_data_get(widen, 0, i);
        op_data_set(narrow, 0, i, value + ref_spacing(REF_F16, value) * (double)(i % 3 + 1) / 4);
    }
    for (const op_data *const *data = (const op_data *[]){widen, narrow, NULL}; *data; data++) {
        g_autoptr(GPtrArray) answers = ask(*data, NULL);
        size_t bytes = 2 * (*data)->extent[1].row_bytes;
        g_autofree uint8_t *want = g_malloc(bytes);
        ck_assert(op_execute(*data, (uint8_t *[]){NULL, want}, NULL));
        for (size_t i = 0; i < answers->len; i++)
            ck_assert(memcmp(((answer *)answers->pdata[i])->outputs.bytes[1], want, bytes) == 0);
    }
}

void test_register(TCase *tests)
{
    const TTest *on_every_api[] = {
        q4_0_sums_pass_the_range_of_f16_and_reach_every_row,
        rms_norm_takes_large_values_short_rows_and_weights_at_an_offset,
        silu_survives_large_gates,
        softmax_finds_its_maximum_at_every_index,
        rope_keeps_its_angle_at_a_far_position,
        rope_in_place_leaves_what_it_does_not_turn,
        attention_survives_one_very_negative_score,
        attention_ignores_what_stale_slots_hold,
        routing_breaks_ties_downward_and_survives_nan,
        an_expert_may_be_named_twice_or_never,
        portable_conversion_is_exact_from_f16_and_rounds_to_nearest_even,
    };
    tcase_add_checked_fixture(tests, NULL, close_device);
    for (size_t i = 0; i < G_N_ELEMENTS(on_every_api); i++)
        tcase_add_loop_test(tests, on_every_api[i], 0, TEST_APIS);
    tcase_add_test(tests, q4_0_weights_past_the_binding_limit_reach_the_last_row);
}
