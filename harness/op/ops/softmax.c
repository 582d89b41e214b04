#include "reference/softmax.h"
#include "op/ops/mask.h"
#include "op/ops/rows.h"

enum { SCALE = COLS + 1, MASKED };
enum { X, Y, MASK };
enum { WEIGHT, SUM };

static void softmax(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    ref_softmax_form form = {op_real(call->shape, SCALE), call->site[WEIGHT], call->site[SUM]};
    for (size_t at = 0; at < op_size(call->shape, ROWS) * cols; at += cols)
        ref_softmax(call->arith, &form, cols, call->in[X] + at, call->in[MASK] ? call->in[MASK] + at : NULL,
                    call->out[Y] + at);
}

static void fill_mask(op_data *data, rng *r)
{
    op_fill_mask(data, MASK, r);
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
    uint64_t cols = data->extent[X].cols;
    for (uint64_t row = 0; row < data->extent[X].rows; row++) {
        double shift = 200.0 * (double)rng_between(r, -50, 50);
        for (uint64_t i = row * cols; i < (row + 1) * cols; i++)
            op_data_set(data, X, i, op_data_get(data, X, i) + shift);
    }
}

/* Below any stand-in for minus infinity short of -1e18. */
static void sink(op_data *data, rng *r G_GNUC_UNUSED)
{
    for (uint64_t i = 0; i < data->extent[X].rows * data->extent[X].cols; i++)
        op_data_set(data, X, i, op_data_get(data, X, i) * -0x1p56);
}

const op_def op_softmax = {
    .name = "softmax",
    .doc = "the softmax of each row of finite logits",
    .variables =
        {
            [ROWS] = {"rows", NULL, OP_SIZE, 1, 512},
            [COLS] = {"cols", "logits in a row", OP_SIZE, 1, 16384},
            [SCALE] = {"scale", "multiplies the logits", OP_REAL, .reals = {0.125, 0.08838835, 2.5}, .plain = "1"},
            [MASKED] = {"masked", "1: there is a mask", OP_CHOICE, 0, 1, .plain = "0"},
        },
    .operands =
        {
            [X] = {"x", "logits", OP_IN, "rows", "cols", .cut = OP_BY_ROWS},
            [Y] = {"y", "probabilities; zeros in a wholly masked row", OP_OUT, "rows", "cols", .cut = OP_BY_ROWS},
            [MASK] = {"mask", "0, or minus infinity to hide a logit", OP_IN, "masked ? rows : 0", "cols",
                      .cut = OP_BY_ROWS},
        },
    .flops = "5 * rows * cols",
    .split = "rows",
    .sites = {[WEIGHT] = "weight", [SUM] = "sum"},
    .recipes =
        {
            {"flat", {[X] = {OP_DRAW_CONSTANT, 0}}, .step = flat_step},
            {"uniform", {[X] = {OP_DRAW_UNIFORM, -4, 4}}},
            {"needles", .finish = plant_needles, .witness = true},
            {"wide", {[X] = {OP_DRAW_UNIFORM, -100, 100}}},
            {"huge", {[X] = {OP_DRAW_UNIFORM, -1e4, 1e4}}},
            {"negative", {[X] = {OP_DRAW_UNIFORM, -1004, -1000}}},
            {"shifted", {[X] = {OP_DRAW_UNIFORM, -4, 4}}, .finish = shift_rows},
            {"abyss", {[X] = {OP_DRAW_INTEGERS, 1, 8}}, .finish = sink},
        },
    .finish = fill_mask,
    .fixed = (const char *const[]){"rows=1,cols=1", "rows=3,cols=2", "rows=67,cols=7", "rows=33,cols=65",
                                   "rows=9,cols=257", "rows=16,cols=1024", "rows=19,cols=131,masked=1",
                                   "rows=5,cols=67,scale=-0.5:uniform,huge", "rows=5,cols=4099",
                                   "rows=2,cols=16384:flat,needles", "rows=2,cols=32000:flat,uniform,needles",
                                   "rows=4099,cols=4:uniform", NULL},
    .bench = (const char *const[]){"rows=32,cols=4096", "rows=8192,cols=4096", NULL},
    .cases = 200,
    .reference = softmax,
};
