#include "reference/softmax.h"
#include "op/ops/mask.h"
#include "op/ops/rows.h"

enum { SCALE = COLS + 1, MASKED };
enum { X, Y, MASK };
enum { WEIGHT, SUM };

static void softmax(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    ref_softmax_form form = {
        .scale = op_real(call->shape, SCALE), .weight = call->site[WEIGHT], .sum = call->site[SUM]};
    for (size_t at = 0; at < op_size(call->shape, ROWS) * cols; at += cols)
        ref_softmax(call->arith, &form, cols, call->in[X] + at, call->in[MASK] ? call->in[MASK] + at : NULL,
                    call->out[Y] + at);
}

/* Every weight is 1 and their sum is exact, so one more or less turns 1 / n into 1 / (n +- 1). */
static double flat_step(const op_shape *shape)
{
    double cols = (double)op_size(shape, COLS);
    return 1 / (cols * (cols + 1));
}

/* A few logits of a row stand far above the rest, often at its ends: a maximum that misses one overflows. */
static void plant_needles(op_data *data, rng *r)
{
    uint64_t cols = data->extent[X].cols;
    for (uint64_t row = 0; row < data->extent[X].rows; row++)
        for (uint64_t needles = 1 + rng_below(r, 4) / 3 * 3; needles > 0; needles--) {
            uint64_t at = row * cols + op_draw_place(r, cols);
            op_data_set(data, X, at, 1000 + rng_unit(r));
        }
}

/* Each row lies far from the others, so that it needs its own maximum. */
static void shift_rows(op_data *data, rng *r)
{
    for (uint64_t row = 0; row < data->extent[X].rows; row++)
        op_data_shift_row(data, X, row, 200.0 * (double)rng_between(r, -50, 50));
}

/* Puts the logits near -1e17, below most finite numbers that a kernel might use for minus infinity. */
static void sink(op_data *data, rng *r G_GNUC_UNUSED)
{
    for (uint64_t i = 0; i < op_data_count(data, X); i++)
        op_data_set(data, X, i, op_data_get(data, X, i) * -0x1p56);
}

const op_def op_softmax = {
    .name = "softmax",
    .doc = "the softmax of each row of finite logits",
    .variables =
        {
            [ROWS] = {"rows", NULL, OP_SIZE, .low = 1, .high = 512},
            [COLS] = {"cols", "logits in a row", OP_SIZE, .low = 1, .high = 16384},
            [SCALE] = {"scale", "multiplies the logits", OP_REAL, .reals = {0.125, 0.08838835, 2.5}, .plain = "1"},
            [MASKED] = FLAG("masked", "1: there is a mask"),
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "logits", OP_IN),
            [Y] = OP_MATRIX("y", "probabilities; zeros in a wholly masked row", OP_OUT),
            [MASK] = {"mask", "0, or minus infinity to hide a logit", OP_IN, .rows = "masked ? rows : 0",
                      .cols = "cols", .cut = OP_BY_ROWS},
        },
    .flops = "5 * rows * cols",
    .split = "rows",
    .sites = {[WEIGHT] = "weight", [SUM] = "sum"},
    .recipes =
        {
            {"flat", .draw = {[X] = CONSTANT(0)}, .step = flat_step},
            {"uniform", .draw = {[X] = UNIFORM(-4, 4)}},
            {"needles", .finish = plant_needles, .witness = true},
            {"wide", .draw = {[X] = UNIFORM(-100, 100)}},
            {"huge", .draw = {[X] = UNIFORM(-1e4, 1e4)}},
            {"negative", .draw = {[X] = UNIFORM(-1004, -1000)}},
            {"shifted", .draw = {[X] = UNIFORM(-4, 4)}, .finish = shift_rows},
            {"abyss", .draw = {[X] = INTEGERS(1, 8)}, .finish = sink},
        },
    .finish = op_fill_mask,
    .fixed = SHAPES("rows=1,cols=1", "rows=3,cols=2", "rows=67,cols=7", "rows=33,cols=65", "rows=9,cols=257",
                    "rows=16,cols=1024", "rows=19,cols=131,masked=1", "rows=5,cols=67,scale=-0.5:uniform,huge",
                    "rows=5,cols=4099", "rows=2,cols=16384:flat,needles", "rows=2,cols=32000:flat,uniform,needles",
                    "rows=4099,cols=4:uniform"),
    .bench = SHAPES("rows=32,cols=4096", "rows=8192,cols=4096"),
    .cases = 200,
    .reference = softmax,
};
