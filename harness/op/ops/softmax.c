#include "reference/softmax.h"
#include "base/memory.h"
#include "op/ops/edges.h"
#include "op/ops/mask.h"
#include "op/ops/rows.h"
#include "op/sweep.h"

enum { SCALE = COLS + 1, MASKED, ADDITIVE, HEADS, MAX_BIAS };
enum { X, Y, MASK };
enum { WEIGHT, SUM };

/* With an FMA, x * scale - max(x * scale) is not 0 at the maximum but the product's rounding error, which for a huge
 * logit takes exp out of range. A row in which that happened is not judged. */
static void allow_overflow(const op_call *call, double scale, const ref_value *mask, size_t at, size_t cols)
{
    double top = -INFINITY;
    bool in_range = true;
    for (size_t c = 0; c < cols; c++) {
        if (!mask || mask[c].value != -INFINITY)
            top = MAX(top, call->in[X][at + c].value * scale);
        in_range = in_range && isfinite(call->got[Y][at + c].value);
    }
    if (!in_range && fabs(top - (float)top) > 80)
        op_leave_unjudged(call->out[Y] + at, cols);
}

static void softmax(const op_call *call)
{
    const op_shape *s = call->shape;
    size_t cols = op_size(s, COLS), heads = op_size(s, HEADS), tokens = op_size(s, ROWS) / heads;
    ref_softmax_form form = {.scale = op_real(s, SCALE), .weight = call->site[WEIGHT], .sum = call->site[SUM]};
    for (size_t row = 0, at = 0; row < op_size(s, ROWS); row++, at += cols) {
        const ref_value *mask = call->in[MASK] ? call->in[MASK] + row % tokens * cols : NULL;
        ref_softmax_bias bias = {.of_mask = ref_alibi_slope(call->arith, op_real(s, MAX_BIAS), row / tokens, heads)};
        ref_biased_softmax(call->arith, &form, &bias, cols, call->in[X] + at, mask, call->out[Y] + at);
        if (call->got[Y])
            allow_overflow(call, form.scale, mask, at, cols);
        if (op_is_waived(call, OP_EDGE_EMPTY_ROWS) && op_mask_hides_all(mask, cols))
            op_leave_unjudged(call->out[Y] + at, cols);
    }
}

static void fill_mask(op_data *data, rng *r)
{
    op_fill_mask(data, r);
    if (op_size(&data->shape, ADDITIVE))
        op_add_to_mask(data, MASK, r);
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

/* A row keeps one logit that counts, since an empty row is another edge. */
static void plant_minus_infinity(op_data *data, rng *r)
{
    uint64_t mask_rows = data->extent[MASK].rows;
    for (uint64_t row = 0; row < data->extent[X].rows; row++) {
        uint64_t kept = op_plant_minus_infinity(data, X, row, 1, r);
        if (mask_rows)
            op_data_set(data, MASK, row % mask_rows * data->extent[X].cols + kept, 0);
    }
}

static void spoil_hidden_logits(op_data *data, rng *r)
{
    uint64_t cols = data->extent[MASK].cols;
    for (uint64_t row = 0; row < data->extent[MASK].rows; row++)
        op_data_set(data, MASK, row * cols + rng_below(r, cols), 0);
    uint64_t shared = op_data_count(data, MASK);
    for (uint64_t i = 0; shared && i < op_data_count(data, X); i++)
        if (op_data_get(data, MASK, i % shared) == -INFINITY)
            op_data_set(data, X, i, op_draw_stale(r));
}

/* With a smaller scale, the dead logits would leave the range of f16. */
static bool has_sweep(const op_shape *shape)
{
    return fabs(op_real(shape, SCALE)) >= 0x1p-7;
}

/* One weight of 1 in each row, and small ones that a coarser type than the declared one loses beside it. */
static void fill_bits(op_sweep *s, double unit, uint64_t terms)
{
    uint64_t cols = s->data->extent[X].cols;
    double gap = unit > 0x1p-10 ? 3.5 : 5.5625; /* exp(-gap) is just under 4 units */
    for (uint64_t i = 0; i < s->data->extent[X].rows * terms; i++) {
        uint64_t at = i / terms * cols + op_draw_place(s->r, cols);
        double below = i % terms < terms - 1 ? gap + (double)rng_below(s->r, 4) / 32 : 0;
        op_data_set(s->data, X, at, -below / op_real(&s->data->shape, SCALE));
    }
}

/* A few logits of each row are 0, and the others so much less that their weights are 0. */
static void sweep(op_sweep *s)
{
    uint64_t rows = s->data->extent[X].rows, cols = s->data->extent[X].cols;
    double unit = op_narrow_unit_inside(s->contract), dead = -128 / op_real(&s->data->shape, SCALE);
    for (uint64_t i = 0; i < rows * cols; i++)
        op_data_set(s->data, X, i, dead);
    uint64_t groups = op_sweep_rows(s, rows, cols, op_few_terms(unit, 2));
    uint64_t terms = s->launch ? ceil_div(cols, groups) : 2 + rng_below(s->r, 3);
    if (s->launch == 0)
        fill_bits(s, unit, terms);
    for (uint64_t row = 0; s->launch && row < rows; row++)
        for (uint64_t c = op_sweep_group(s, rows, groups, row); c < cols; c += groups)
            op_data_set(s->data, X, row * cols + c, 0);
    const ref_rounding *site = s->contract->site_rounding;
    double error = (double)(terms + 2) * op_narrow_unit(site[SUM]) + 2 * op_narrow_unit(site[WEIGHT]);
    s->data->sparse.relative = error / (1 - error);
}

const op_def op_softmax = {
    .name = "softmax",
    .doc = "the softmax of each row",
    .variables =
        {
            [ROWS] = {"rows", NULL, OP_SIZE, .low = 1, .high = 512},
            [COLS] = {"cols", "logits in a row", OP_SIZE, .low = 1, .high = 16384},
            [SCALE] = {"scale", "multiplies the logits", OP_REAL, .reals = {0.125, 0.08838835, 2.5}, .plain = "1"},
            [MASKED] = FLAG("masked", "1: there is a mask"),
            [ADDITIVE] = FLAG("additive", "1: the mask also holds finite values, which are added to the scaled logits"),
            [HEADS] = {"heads", "the rows are [heads][rows / heads], and every head has the same mask", OP_SIZE,
                       .low = 1, .high = 32, .plain = "1"},
            [MAX_BIAS] = {"max_bias", "of ALiBi: each head multiplies the mask by its slope", OP_REAL,
                          .reals = {8, 2.5}, .plain = "0"},
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "logits", OP_IN),
            [Y] = OP_MATRIX("y", "probabilities; zeros in a wholly masked row", OP_OUT),
            [MASK] = {"mask", "0, or minus infinity to hide a logit", OP_IN, .rows = "masked ? rows / heads : 0",
                      .cols = "cols", .cut = OP_BY_ROWS},
        },
    .where = "rows % heads == 0 && (masked || !additive) && max_bias >= 0",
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
            {"minus_infinity", .draw = {[X] = UNIFORM(-4, 4)}, .finish = plant_minus_infinity,
             .edge = OP_EDGE_MINUS_INFINITY, .needs = "scale > 0"},
            {"hidden_values", .draw = {[X] = UNIFORM(-4, 4)}, .finish = spoil_hidden_logits,
             .edge = OP_EDGE_HIDDEN_VALUES, .needs = "masked"},
            DIAGONAL(1000, .witness = true),
            TILED(.draw = {[X] = UNIFORM(-4, 4)}),
        },
    .edges =
        {
            [OP_EDGE_EMPTY_ROWS] = {"a wholly masked row gives zeros", .always_fails = true},
            [OP_EDGE_MINUS_INFINITY] = {"a logit of minus infinity gives 0, wherever it stands in its row"},
            [OP_EDGE_HIDDEN_VALUES] = {"a masked logit may be infinite or NaN"},
        },
    .finish = fill_mask,
    .fixed = SHAPES("rows=1,cols=1", "rows=3,cols=2", "rows=67,cols=7", "rows=33,cols=65", "rows=9,cols=257",
                    "rows=16,cols=1024", "rows=19,cols=131,masked=1", "rows=5,cols=67,scale=-0.5:uniform,huge",
                    "rows=5,cols=4099", "rows=2,cols=16384:flat,needles", "rows=2,cols=32000:flat,uniform,needles",
                    "rows=4099,cols=4:uniform", FORM("additive=1", "rows=33,cols=67,masked=1,scale=0.125"),
                    FORM("additive=1", "rows=9,cols=4099,masked=1:uniform,wide"),
                    FORM("heads=6", "rows=42,cols=67,masked=1:uniform,needles,hidden_values"),
                    FORM("additive=1,max_bias=8", "rows=108,cols=35,masked=1,heads=12:uniform,wide"),
                    FORM("additive=1,max_bias=1", "rows=9,cols=35,masked=1:uniform"),
                    FORM("additive=1,max_bias=8", "rows=36,cols=35,masked=1,heads=4:uniform")),
    .real_sizes = SHAPES(OP_LONG_ROW ":flat,needles", OP_MANY_ROWS ":tiled", "rows=1031,cols=1031:diagonal"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled", "rows=1025,cols=4100:diagonal"),
    .bench = SHAPES("rows=32,cols=4096", "rows=8192,cols=4096"),
    .cases = 200,
    .reference = softmax,
    .sweep = sweep,
    .sweep_takes = has_sweep,
};
