#include "reference/activation.h"
#include "op/ops/each_value.h"

enum { LIMIT = COLS + 1, ALPHA };
enum { BROADCAST = COLS + 1 };
enum { CAP = COLS + 1 };
enum { GATE, UP, Y };
enum { LOGITS, CAPPED };

static void clamped_swiglu(const op_call *call)
{
    double limit = op_real(call->shape, LIMIT), alpha = op_real(call->shape, ALPHA);
    for (size_t i = 0; i < op_count_values(call->shape); i++) {
        ref_value g = ref_clamp(call->in[GATE][i], -INFINITY, limit), u = ref_clamp(call->in[UP][i], -limit, limit);
        call->out[Y][i] = ref_shifted_swiglu(call->arith, alpha, g, u);
        op_allow_tanh_form(call, Y, i, ref_reach(g) * (fabs(u.value + 1) + u.bound));
    }
}

static void sigmoid_mul(const op_call *call)
{
    size_t values_per_gate = op_size(call->shape, BROADCAST) ? op_size(call->shape, COLS) : 1;
    for (size_t i = 0; i < op_count_values(call->shape); i++) {
        ref_value share = ref_sigmoid(call->arith, call->in[GATE][i / values_per_gate]);
        call->out[Y][i] = ref_times(call->arith, share, call->in[UP][i]);
        op_allow_tanh_form(call, Y, i, ref_reach(call->in[UP][i]));
    }
}

static void soft_cap(const op_call *call)
{
    double cap = op_real(call->shape, CAP);
    for (size_t i = 0; i < op_count_values(call->shape); i++)
        call->out[CAPPED][i] = ref_soft_cap(call->arith, cap, call->in[LOGITS][i]);
}

/* The usual values pass the usual limit, and the wide ones make an exponential overflow. */
/* clang-format off */
#define GATED_RECIPES {                                                                                                \
    {"ones", .draw = {[GATE] = CONSTANT(1), [UP] = CONSTANT(1)}, .simple = true},                                      \
    {"uniform", .draw = {[GATE] = UNIFORM(-10, 10), [UP] = UNIFORM(-10, 10)}},                                         \
    {"wide", .draw = {[GATE] = UNIFORM(-200, 200), [UP] = OUTLIERS(20, 2e5)}},                                         \
    {"octaves", .draw = {[GATE] = OCTAVES(-30, 5), [UP] = OCTAVES(-20, 20)}},                                          \
    TILED(.draw = {[GATE] = UNIFORM(-10, 10), [UP] = UNIFORM(-10, 10)}),                                               \
}
/* clang-format on */

const op_def op_clamped_swiglu = {
    .name = "clamped_swiglu",
    .doc = "y = g * sigmoid(alpha g) * (u + 1), where g = min(gate, limit) and u = clamp(up, -limit, limit)",
    .variables =
        {
            OP_ROWS_AND_COLS(16384),
            [LIMIT] = {"limit", "where the operands are clamped", OP_REAL, .reals = {0.75, 3, 100}, .plain = "7"},
            [ALPHA] = {"alpha", "the sigmoid's steepness", OP_REAL, .reals = {1, 0.5}, .plain = "1.702"},
        },
    .operands =
        {
            [GATE] = OP_MATRIX("gate", "clamped from above only", OP_IN),
            [UP] = OP_MATRIX("up", "clamped on both sides", OP_IN),
            [Y] = OP_MATRIX("y", "the product", OP_OUT),
        },
    .where = "limit > 0",
    .flops = "10 * rows * cols",
    .split = "rows",
    .recipes = GATED_RECIPES,
    .fixed = SHAPES("rows=1,cols=1:uniform", "rows=3,cols=67", "rows=4,cols=2880:uniform",
                    "rows=5,cols=131,limit=3,alpha=1:uniform"),
    OP_LARGE_SHAPES(OP_4M_VALUES, ""),
    .cases = 12,
    .reference = clamped_swiglu,
};

const op_def op_sigmoid_mul = {
    .name = "sigmoid_mul",
    .doc = "y = sigmoid(gate) * x",
    .variables = {OP_ROWS_AND_COLS(16384), [BROADCAST] = FLAG("broadcast", "1: gate has one value for each row")},
    .operands =
        {
            [GATE] = {"gate", "goes through the sigmoid", OP_IN, .rows = "rows", .cols = "broadcast ? 1 : cols",
                      .cut = OP_BY_ROWS},
            [UP] = OP_MATRIX("x", "multiplies the result", OP_IN),
            [Y] = OP_MATRIX("y", "the product", OP_OUT),
        },
    .flops = "4 * rows * cols",
    .length = "cols",
    .split = "rows",
    .recipes = GATED_RECIPES,
    .fixed = SHAPES("rows=1,cols=1:uniform", "rows=3,cols=67", "rows=2,cols=4096:uniform",
                    "rows=67,cols=131,broadcast=1:uniform,wide"),
    OP_LARGE_SHAPES(OP_4M_VALUES, ""),
    .cases = 12,
    .reference = sigmoid_mul,
};

const op_def op_soft_cap = {
    .name = "soft_cap",
    .doc = "y = cap * tanh(x / cap)",
    .variables =
        {
            OP_ROWS_AND_COLS(16384),
            [CAP] = {"cap", "what no result passes", OP_REAL, .reals = {50, 1, 0.3}, .plain = "30"},
        },
    .operands = {[LOGITS] = OP_MATRIX("x", "the values", OP_IN), [CAPPED] = OP_MATRIX("y", "the result", OP_OUT)},
    .where = "cap > 0",
    .flops = "7 * rows * cols",
    .split = "rows",
    .recipes =
        {
            {"ones", .draw = {[LOGITS] = CONSTANT(1)}, .simple = true},
            {"uniform", .draw = {[LOGITS] = UNIFORM(-100, 100)}},
            {"outliers", .draw = {[LOGITS] = OUTLIERS(2, 2e5)}},
            {"octaves", .draw = {[LOGITS] = OCTAVES(-10, 20)}}, /* e^(2 x / cap) overflows from x = 45 cap */
            TILED(.draw = {[LOGITS] = UNIFORM(-100, 100)}),
        },
    .fixed = SHAPES("rows=1,cols=1:uniform", "rows=3,cols=67", "rows=5,cols=131,cap=50:uniform,octaves"),
    OP_LARGE_SHAPES(OP_4M_VALUES, ""),
    .cases = 12,
    .reference = soft_cap,
};
