/* The paths on SIMD lanes and threads give every value and bound with the bits of the scalar references. */
#include "support.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "op/data.h"
#include "reference/fast/attention.h"
#include "reference/fast/parallel.h"
#include "reference/fast/products.h"

/* The last two are so small that the allowance for underflow, and so the largest factor, decides a bound. */
static const op_draw draws[] = {
    {.kind = OP_DRAW_UNIFORM},
    {.kind = OP_DRAW_INTEGERS, .a = -8, .b = 8},
    {.kind = OP_DRAW_OUTLIERS, .a = 1, .b = 2e5},
    {.kind = OP_DRAW_OCTAVES, .a = -30, .b = 30},
    {.kind = OP_DRAW_OCTAVES, .a = -140, .b = -100},
    {.kind = OP_DRAW_CONSTANT, .a = 0},
};

static op_draw any_draw(rng *r)
{
    return draws[rng_below(r, G_N_ELEMENTS(draws))];
}

/* None half the time. */
static ref_rounding any_rounding(rng *r, ref_rounding coarsest)
{
    return rng_below(r, 2) ? REF_ROUND_NONE : (ref_rounding)rng_between(r, REF_ROUND_F32, coarsest);
}

/* Now and then one value is not finite, or has no bound. */
static ref_value *draw_values(rng *r, size_t count)
{
    ref_value *values = g_new(ref_value, count);
    op_draw draw = any_draw(r);
    for (size_t i = 0; i < count; i++)
        values[i] = ref_exact((float)op_draw_one(draw, r));
    ref_round_row(any_rounding(r, REF_ROUND_Q8), values, count);
    const ref_value odd[] = {{.value = INFINITY}, {.value = NAN}, {.value = 1, .bound = INFINITY}};
    size_t at = rng_below(r, count), which = rng_below(r, 40);
    if (which < G_N_ELEMENTS(odd))
        values[at] = odd[which];
    return values;
}

/* One matrix in eight is random bits, with infinite, NaN and subnormal scales among them. */
static uint8_t *draw_weights(rng *r, const ref_matrix *w)
{
    size_t bytes = ref_bytes(w->type, w->rows * w->cols);
    uint8_t *data = g_malloc(bytes);
    op_draw_fill(any_draw(r), w->type, w->rows * w->cols, r, data);
    if (rng_below(r, 8) == 0)
        for (size_t i = 0; i < bytes; i++)
            data[i] = (uint8_t)rng_next(r);
    return data;
}

static bool same_bits(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void assert_same(const ref_value *fast, const ref_value *scalar, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++) {
        ref_value a = fast[i], b = scalar[i];
        if (!same_bits(a.value, b.value) || !same_bits(a.bound, b.bound) || !same_bits(a.scale, b.scale))
            ck_abort_msg("seed %d, output %zu: %a within %a (S %a), not %a within %a (S %a)", (int)seed, i, a.value,
                         a.bound, a.scale, b.value, b.bound, b.scale);
    }
}

static void compare_matmul(uint64_t seed, ref_matrix w, size_t n_tokens)
{
    rng r = rng_stream(seed, "values");
    g_autofree uint8_t *data = draw_weights(&r, &w);
    g_autofree ref_value *scales = w.type == REF_I8 ? draw_values(&r, w.rows) : NULL;
    g_autofree ref_value *x = draw_values(&r, n_tokens * w.cols);
    w.data = data;
    w.row_scales = scales;
    w.rounding = any_rounding(&r, REF_ROUND_Q8);
    ref_rounding sums = any_rounding(&r, REF_ROUND_BF16);
    g_autofree ref_value *fast = g_new0(ref_value, n_tokens * w.rows);
    g_autofree ref_value *scalar = g_new0(ref_value, n_tokens * w.rows);
    ref_fast_matmul(&ref_arith_shader, &w, n_tokens, x, sums, fast);
    ref_matmul(&ref_arith_shader, &w, n_tokens, x, sums, scalar);
    assert_same(fast, scalar, n_tokens * w.rows, seed);
}

START_TEST(products_match_in_every_format)
{
    size_t block = ref_formats[_i].block_values;
    for (uint64_t seed = 0; seed < 300; seed++) {
        rng r = rng_stream(seed, ref_type_names[_i]);
        ref_matrix w = {.type = _i, .rows = rng_between(&r, 1, 27)};
        w.cols = block * rng_between(&r, 1, block > 1 ? 3 : 300);
        compare_matmul(seed, w, rng_between(&r, 1, seed % 10 ? 3 : 70));
    }
}

static void compare_gemv_q8(uint64_t seed, ref_matrix w)
{
    rng r = rng_stream(seed, "values");
    g_autofree uint8_t *data = draw_weights(&r, &w);
    g_autofree ref_value *q = draw_values(&r, w.cols);
    g_autofree ref_value *d = draw_values(&r, w.cols / REF_Q8_BLOCK);
    w.data = data;
    g_autofree ref_value *fast = g_new0(ref_value, w.rows);
    g_autofree ref_value *scalar = g_new0(ref_value, w.rows);
    ref_fast_gemv_q8(&ref_arith_opencl, &w, q, d, fast);
    ref_gemv_q8(&ref_arith_opencl, &w, q, d, scalar);
    assert_same(fast, scalar, w.rows, seed);
}

START_TEST(products_with_int8_activations_match)
{
    for (uint64_t seed = 0; seed < 1000; seed++) {
        rng r = rng_stream(seed, "shape");
        ref_matrix w = {.type = rng_between(&r, REF_Q4_0, REF_MXFP4), .rows = rng_between(&r, 1, 27)};
        size_t block = ref_formats[w.type].block_values;
        w.cols = block * rng_between(&r, 1, block == REF_Q8_BLOCK ? 9 : 2);
        compare_gemv_q8(seed, w);
    }
}

static void compare_attention(uint64_t seed, ref_attention_shape s)
{
    rng r = rng_stream(seed, "values");
    s.v_head_dim = rng_below(&r, 2) ? s.head_dim : (size_t)rng_between(&r, 1, 70);
    size_t outputs = s.n_tokens * s.n_heads * s.v_head_dim;
    g_autofree ref_value *q = draw_values(&r, s.n_tokens * s.n_heads * s.head_dim);
    g_autofree ref_value *k = draw_values(&r, s.n_kv * s.n_kv_heads * s.head_dim);
    g_autofree ref_value *v = draw_values(&r, s.n_kv * s.n_kv_heads * s.v_head_dim);
    g_autofree ref_value *mask = rng_below(&r, 2) ? g_new(ref_value, s.n_tokens * s.n_kv) : NULL;
    for (size_t i = 0; mask && i < s.n_tokens * s.n_kv; i++)
        mask[i] = ref_exact(rng_below(&r, 3) ? 0 : -INFINITY);
    s.score = any_rounding(&r, REF_ROUND_F16);
    s.softmax = (ref_softmax_form){.scale = 0.125, .weight = any_rounding(&r, REF_ROUND_BF16)};
    s.softmax.sum = any_rounding(&r, REF_ROUND_F16);
    s.sees_all = rng_below(&r, 3) == 0;
    s.max_bias = rng_below(&r, 2) ? 8 : 0;
    g_autofree ref_value *slopes = rng_below(&r, 4) ? NULL : draw_values(&r, s.n_heads);
    s.slopes = slopes;
    s.window = s.sees_all || rng_below(&r, 3) == 0 ? 0 : rng_between(&r, 1, (int64_t)s.n_kv);
    s.soft_cap = rng_below(&r, 4) ? 0 : 30;
    g_autofree ref_value *sinks = rng_below(&r, 4) ? NULL : draw_values(&r, s.n_heads);
    s.sinks = sinks;
    for (size_t i = 0; mask && seed % 3 == 0 && i < s.n_tokens * s.n_kv; i++)
        mask[i].value += rng_unit(&r);
    g_autofree ref_value *fast = g_new0(ref_value, outputs);
    g_autofree ref_value *scalar = g_new0(ref_value, outputs);
    ref_fast_attention(&ref_arith_shader, &s, q, k, v, mask, fast);
    ref_attention(&ref_arith_shader, &s, q, k, v, mask, scalar);
    assert_same(fast, scalar, outputs, seed);
}

START_TEST(attention_matches)
{
    for (uint64_t seed = 0; seed < 500; seed++) {
        rng r = rng_stream(seed, "shape");
        ref_attention_shape s = {.n_tokens = rng_between(&r, 1, seed % 5 ? 3 : 40)};
        s.n_kv_heads = rng_between(&r, 1, 3);
        s.n_heads = s.n_kv_heads * rng_between(&r, 1, 5);
        s.head_dim = rng_between(&r, 1, 70);
        s.n_kv = s.n_tokens + rng_below(&r, 70);
        compare_attention(seed, s);
    }
}

static void keep_to_one_core(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

START_TEST(large_calls_match_on_all_cores_and_on_one)
{
    if (_i == 1)
        keep_to_one_core();
    for (uint64_t seed = 0; seed < 6; seed++) {
        compare_matmul(seed, (ref_matrix){.type = REF_Q4_K, .rows = 131, .cols = 1024}, 37);
        compare_gemv_q8(seed, (ref_matrix){.type = REF_Q4_0, .rows = 1027, .cols = 2080});
        compare_attention(
            seed, (ref_attention_shape){.n_tokens = 19, .n_heads = 6, .n_kv_heads = 2, .head_dim = 40, .n_kv = 301});
        compare_attention(
            seed, (ref_attention_shape){.n_tokens = 1, .n_heads = 8, .n_kv_heads = 8, .head_dim = 64, .n_kv = 1031});
    }
}

enum { ITEMS = 1001 };

static void count_visits(void *context, size_t first, size_t count)
{
    atomic_int *visits = context;
    for (size_t i = first; i < first + count; i++)
        visits[i]++;
}

static bool visits_each_once(size_t count, double nanoseconds)
{
    atomic_int visits[ITEMS + 1] = {0};
    ref_parallel_for(count, nanoseconds, count_visits, visits);
    for (size_t i = 0; i <= ITEMS; i++)
        if (visits[i] != (i < count))
            return false;
    return true;
}

START_TEST(a_loop_visits_each_item_once_before_and_after_a_fork)
{
    const double costs[] = {0, 1, 3e3, 1e9};
    for (size_t c = 0; c < G_N_ELEMENTS(costs); c++)
        ck_assert(visits_each_once(0, costs[c]) && visits_each_once(1, costs[c]) && visits_each_once(ITEMS, costs[c]));
    pid_t child = fork();
    if (child == 0)
        _exit(!visits_each_once(ITEMS, 1e9));
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, products_match_in_every_format, 0, REF_TYPE_COUNT);
    tcase_add_test(tests, products_with_int8_activations_match);
    tcase_add_test(tests, attention_matches);
    tcase_add_loop_test(tests, large_calls_match_on_all_cores_and_on_one, 0, 2);
    tcase_add_test(tests, a_loop_visits_each_item_once_before_and_after_a_fork);
}
