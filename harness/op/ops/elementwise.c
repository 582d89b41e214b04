#include "op/ops/each_value.h"

enum { BROADCAST = COLS + 1, VALUE = COLS + 1, FACTOR = COLS + 1 };
enum { A, B, Y };
enum { UNARY_X, UNARY_Y };
enum { FILL_Y };

typedef ref_value binary(const ref_arith *arith, ref_value a, ref_value b);

static void apply(const op_call *call, binary *function, bool broadcast)
{
    size_t count = op_count_values(call->shape), period = broadcast ? op_size(call->shape, COLS) : count;
    for (size_t i = 0; i < count; i++)
        call->out[Y][i] = function(call->arith, call->in[A][i], call->in[B][i % period]);
}

static void silu_mul(const op_call *call)
{
    apply(call, ref_silu_mul, false);
    for (size_t i = 0; i < op_count_values(call->shape); i++)
        op_allow_tanh_form(call, Y, i, ref_reach(call->in[A][i]) * ref_reach(call->in[B][i]));
}

static void add(const op_call *call)
{
    apply(call, ref_plus_term, op_size(call->shape, BROADCAST));
}

static void multiply(const op_call *call)
{
    apply(call, ref_times, op_size(call->shape, BROADCAST));
}

static void negate(const op_call *call)
{
    for (size_t i = 0; i < op_count_values(call->shape); i++)
        call->out[UNARY_Y][i] = ref_moved(ref_negate(call->in[UNARY_X][i]));
}

static void scale(const op_call *call)
{
    ref_value factor = ref_exact(op_real(call->shape, FACTOR));
    for (size_t i = 0; i < op_count_values(call->shape); i++)
        call->out[UNARY_Y][i] = ref_times(call->arith, factor, call->in[UNARY_X][i]);
}

static void fill(const op_call *call)
{
    for (size_t i = 0; i < op_count_values(call->shape); i++)
        call->out[FILL_Y][i] = ref_moved(ref_exact(op_real(call->shape, VALUE)));
}

const op_def op_silu_mul = {
    .name = "silu_mul",
    .doc = "y = gate / (1 + exp(-gate)) * up",
    .variables = {OP_ROWS_AND_COLS(16384)},
    .operands =
        {
            [A] = OP_MATRIX("gate", "goes through SiLU", OP_IN),
            [B] = OP_MATRIX("up", "multiplies the result", OP_IN),
            [Y] = OP_MATRIX("y", "the product", OP_OUT),
        },
    .flops = "5 * rows * cols",
    .split = "rows",
    .recipes =
        {
            {"ones", .draw = {[A] = CONSTANT(1), [B] = CONSTANT(1)}, .simple = true},
            {"uniform", .draw = {[A] = UNIFORM(-8, 8)}},
            {"wide", .draw = {[A] = OUTLIERS(20, 200)}},
            {"outliers", .draw = {[A] = OUTLIERS(4, 2e4), [B] = OUTLIERS(1e3, 2e5)}},
            {"octaves", .draw = {[A] = OCTAVES(-30, 5), [B] = OCTAVES(-20, 20)}},
            TILED(.draw = {[A] = UNIFORM(-8, 8)}),
        },
    .fixed = SHAPES(OP_BOUNDARIES),
    OP_LARGE_SHAPES(OP_MANY_VALUES, ""),
    .reference = silu_mul,
};

/* clang-format off */
#define ARITHMETIC(function, formula) {                                                                                \
    .name = #function,                                                                                                 \
    .doc = (formula),                                                                                                  \
    .variables = {                                                                                                     \
        OP_ROWS_AND_COLS(16384),                                                                                       \
        [BROADCAST] = FLAG("broadcast", "1: b is one row, which serves every row of a"),                               \
    },                                                                                                                 \
    .operands = {                                                                                                      \
        [A] = OP_MATRIX("a", "the first operand", OP_IN),                                                              \
        [B] = {"b", "the second operand", OP_IN, .rows = "broadcast ? 1 : rows", .cols = "cols"},                      \
        [Y] = OP_MATRIX("y", "the result", OP_OUT),                                                                    \
    },                                                                                                                 \
    .flops = "rows * cols",                                                                                            \
    .tiles = "rows",                                                                                                   \
    .recipes = {                                                                                                       \
        {"ones", .draw = {[A] = CONSTANT(1), [B] = CONSTANT(1)}, .simple = true},                                      \
        {"uniform"},                                                                                                   \
        {"outliers", .draw = {[A] = OUTLIERS(1e3, 2e5), [B] = OUTLIERS(1e3, 2e5)}},                                    \
        {"octaves", .draw = {[A] = OCTAVES(-30, 30), [B] = OCTAVES(-30, 30)}},                                         \
        TILED(),                                                                                                       \
    },                                                                                                                 \
    .fixed = SHAPES(OP_BOUNDARIES, "rows=5,cols=131,broadcast=1"),                                                     \
    OP_LARGE_SHAPES(OP_MANY_VALUES, ""),                                                                               \
    .reference = (function),                                                                                           \
}
/* clang-format on */

const op_def op_add = ARITHMETIC(add, "y = a + b");
const op_def op_multiply = ARITHMETIC(multiply, "y = a * b, value by value");

/* clang-format off */
#define UNARY_RECIPES {                                                                                                \
    {"ones", .draw = {[UNARY_X] = CONSTANT(1)}, .simple = true},                                                       \
    {"uniform"},                                                                                                       \
    {"octaves", .draw = {[UNARY_X] = OCTAVES(-60, 59)}},                                                               \
    TILED(),                                                                                                           \
}
/* clang-format on */

const op_def op_negate = {
    .name = "negate",
    .doc = "y = -x",
    .variables = {OP_ROWS_AND_COLS(16384)},
    .operands =
        {
            [UNARY_X] = OP_MATRIX("x", "the values", OP_IN),
            [UNARY_Y] = OP_MATRIX("y", "their opposites", OP_OUT),
        },
    .flops = "rows * cols",
    .split = "rows",
    .recipes = UNARY_RECIPES,
    .fixed = SHAPES(OP_BOUNDARIES),
    OP_LARGE_SHAPES(OP_MANY_VALUES, ""),
    .cases = 12,
    .reference = negate,
};

const op_def op_scale = {
    .name = "scale",
    .doc = "y = factor * x",
    .variables = {OP_ROWS_AND_COLS(16384), [FACTOR] = {"factor", NULL, OP_REAL, .reals = {33.941125, -0.1, 0.0625}}},
    .operands = {[UNARY_X] = OP_MATRIX("x", "the values", OP_IN), [UNARY_Y] = OP_MATRIX("y", "the result", OP_OUT)},
    .flops = "rows * cols",
    .split = "rows",
    .recipes = UNARY_RECIPES,
    .fixed = SHAPES("rows=1,cols=1,factor=-0.1", "rows=3,cols=67,factor=33.941125", "rows=1,cols=14337,factor=0.0625"),
    OP_LARGE_SHAPES(OP_4M_VALUES, ",factor=33.941125"),
    .cases = 12,
    .reference = scale,
};

const op_def op_fill = {
    .name = "fill",
    .doc = "y = value, everywhere",
    .variables =
        {
            OP_ROWS_AND_COLS(16384),
            [VALUE] = {"value", "what to store", OP_REAL, .reals = {1, -0.1, 1e18}, .plain = "0"},
        },
    .operands = {[FILL_Y] = OP_MATRIX("y", "the filled rows", OP_OUT)},
    .flops = "0",
    .split = "rows",
    .recipes = {{"none"}, TILED()},
    .fixed = SHAPES(OP_BOUNDARIES, "rows=5,cols=131,value=-0.1"),
    .real_sizes = SHAPES(OP_LONG_ROW ",value=1", OP_MANY_ROWS ",value=1:tiled"),
    .largest = SHAPES(OP_MANY_VALUES ",value=1:tiled"),
    .bench = SHAPES("rows=1,cols=4096", "rows=2048,cols=4096"),
    .cases = 12,
    .reference = fill,
};
