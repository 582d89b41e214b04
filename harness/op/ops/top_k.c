#include "reference/top_k.h"

#include "op/ops/ranking.h"

enum { K = COLS + 1, ANY_ORDER, WITH_VALUES };
enum { INDEX = X + 1, Y };

static void top_k(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_top_k_shape shape = {
        .cols = op_size(s, COLS), .k = op_size(s, K), .any_order = op_size(s, ANY_ORDER), .ties = op_ties(call)};
    for (size_t row = 0, at = 0; row < op_size(s, ROWS); row++, at += shape.k) {
        const ref_value *x = call->in[X] + row * shape.cols;
        ref_value *y = call->out[Y] ? call->out[Y] + at : NULL;
        ref_top_k(&shape, x, call->got[INDEX] ? call->got[INDEX] + at : NULL, call->out[INDEX] + at, y);
        if (!op_holds_nan(x, shape.cols))
            continue;
        /* A kernel may put another value in a NaN's place before it compares them. */
        for (size_t i = 0; y && i < shape.k; i++)
            y[i] = (ref_value){.bound = INFINITY};
        if (op_is_waived(call, OP_EDGE_NAN))
            op_leave_unjudged(call->out[INDEX] + at, shape.k);
    }
}

/* The largest values stand together, or a power of two apart, so that one lane or one tile holds them all. */
static void crowd_peaks(op_data *data, rng *r)
{
    uint64_t cols = data->extent[X].cols, k = MAX(op_size(&data->shape, K), 1);
    for (uint64_t row = 0; row < data->extent[X].rows; row++) {
        uint64_t apart = rng_below(r, 2) ? 1 : 1ULL << rng_below(r, g_bit_storage(cols / k));
        uint64_t first = op_draw_place(r, cols - (k - 1) * apart);
        for (uint64_t i = 0; i < k; i++)
            op_data_set(data, X, row * cols + first + i * apart, 2 + rng_unit(r));
    }
}

/* Every other row has a NaN or two, or little else. */
static void plant_nans(op_data *data, rng *r)
{
    uint64_t cols = data->extent[X].cols;
    for (uint64_t row = 0; row < data->extent[X].rows; row += 2)
        for (uint64_t left = row % 4 ? 4 * cols : 2; left > 0; left--)
            op_data_set(data, X, row * cols + op_draw_place(r, cols), NAN);
}

/* Some rows keep fewer than k other values. */
static void plant_minus_infinity(op_data *data, rng *r)
{
    for (uint64_t row = 0; row < data->extent[X].rows; row++)
        op_plant_minus_infinity(data, X, row, rng_below(r, 2) ? 1 : op_size(&data->shape, K), r);
}

const op_def op_top_k = {
    .name = "top_k",
    .doc = "the places of each row's k largest values, the largest first, ties to the lower index",
    .variables =
        {
            OP_ROWS_AND_COLS(65536),
            [K] = {"k", "values to take from a row", OP_SIZE, .low = 1, .high = 256},
            [ANY_ORDER] = FLAG("any_order", "1: a row's k results may come in any order"),
            [WITH_VALUES] = FLAG("with_values", "1: there is y"),
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "the rows", OP_IN),
            [INDEX] = {"index", "k columns for each row; any distinct ones if the row has a NaN", OP_OUT,
                       .rows = "rows", .cols = "k", .type = "i32", .cut = OP_BY_ROWS},
            [Y] = {"y", "the values in those columns", OP_OUT, .rows = "with_values ? rows : 0", .cols = "k",
                   .cut = OP_BY_ROWS},
        },
    .where = "k <= cols",
    .flops = "rows * cols * k", /* comparisons, by the simplest method */
    .split = "rows",
    .recipes = {OP_LARGEST_RECIPES(crowd_peaks, plant_nans, plant_minus_infinity)},
    .edges =
        {
            [OP_EDGE_TIES] = {"of equal values, the first is taken first", .always_fails = true},
            [OP_EDGE_NAN] = {"a row with a NaN still gets distinct columns", .always_fails = true},
            [OP_EDGE_MINUS_INFINITY] = {"minus infinity is less than every other value"},
        },
    .fixed = SHAPES("rows=1,cols=1,k=1", "rows=67,cols=5,k=5,with_values=1", "rows=33,cols=65,k=8,any_order=1",
                    "rows=5,cols=1025,k=67,with_values=1", "rows=4,cols=32000,k=40:uniform,peaks"),
    .real_sizes = SHAPES(OP_LONG_ROW ",k=40:uniform,peaks", "rows=2,cols=4099,k=1025:uniform",
                         OP_MANY_ROWS ",k=2:tiled", "rows=1031,cols=1031,k=2:diagonal"),
    .largest = SHAPES(OP_MANY_VALUES ",k=2:tiled"),
    .bench = SHAPES("rows=1,cols=128256,k=40"),
    .reference = top_k,
};
