#include "reference/search.h"

#include "op/ops/ranking.h"

enum { BY_MAGNITUDE = COLS + 1, DESCENDING };
enum { TYPE = COLS + 1 };
enum { CHECKED = COLS + 1 };
enum { ARGMAX_INDEX = X + 1 };
enum { SORT_Y = X + 1, SORT_INDEX };
enum { COUNT = X + 1, FIRST };

static bool is_finite(const ref_value *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(x[i].value))
            return false;
    return true;
}

static void argmax(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    const ref_value *got = call->got[ARGMAX_INDEX];
    for (size_t row = 0; row < op_size(call->shape, ROWS); row++) {
        const ref_value *x = call->in[X] + row * cols;
        call->out[ARGMAX_INDEX][row] = ref_argmax(op_ties(call), cols, x, got ? got + row : NULL);
        if (op_size(call->shape, CHECKED) && !is_finite(x, cols))
            call->out[ARGMAX_INDEX][row] = ref_exact(-1);
        if (op_is_waived(call, OP_EDGE_NAN) && op_holds_nan(x, cols))
            op_leave_unjudged(call->out[ARGMAX_INDEX] + row, 1);
    }
}

static void sort(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    ref_sort_order order = {.by_magnitude = op_size(call->shape, BY_MAGNITUDE),
                            .descending = op_size(call->shape, DESCENDING)};
    const ref_value *got = call->got[SORT_INDEX];
    for (size_t at = 0; at < op_count_values(call->shape); at += cols)
        ref_sort(order, cols, call->in[X] + at, got ? got + at : NULL, call->out[SORT_Y] + at,
                 call->out[SORT_INDEX] + at);
}

static void nan_scan(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    for (size_t row = 0; row < op_size(call->shape, ROWS); row++)
        ref_nan_scan(cols, call->in[X] + row * cols, call->out[COUNT] + row, call->out[FIRST] + row);
}

/* Each row gets `value` once or twice. */
static void plant(op_data *data, rng *r, double value)
{
    uint64_t cols = data->extent[X].cols;
    for (uint64_t row = 0; row < data->extent[X].rows; row++)
        for (uint64_t left = 1 + rng_below(r, 2); left > 0; left--)
            op_data_set(data, X, row * cols + op_draw_place(r, cols), value);
}

static void plant_peaks(op_data *data, rng *r)
{
    plant(data, r, 2);
}

static void plant_nans(op_data *data, rng *r)
{
    plant(data, r, NAN);
}

static void plant_minus_infinity(op_data *data, rng *r)
{
    for (uint64_t row = 0; row < data->extent[X].rows; row++)
        op_plant_minus_infinity(data, X, row, 1, r);
}

/* Among infinities, a row has no NaN, one, or a few. */
static void hide_nans(op_data *data, rng *r)
{
    uint64_t cols = data->extent[X].cols;
    for (uint64_t row = 0; row < data->extent[X].rows; row++) {
        uint64_t nans = rng_below(r, 4);
        for (uint64_t i = 0; i < 2 + nans; i++)
            op_store_special(data, X, row * cols + op_draw_place(r, cols), i >= 2, r);
    }
}

/* Three rows in four get one infinity of either sign, or one NaN. */
static void spoil_rows(op_data *data, rng *r)
{
    uint64_t cols = data->extent[X].cols;
    for (uint64_t row = 0; row < data->extent[X].rows; row++)
        if (row % 4 != 3)
            op_store_special(data, X, row * cols + op_draw_place(r, cols), row % 4 == 2, r);
}

static void flood_with_nans(op_data *data, rng *r)
{
    for (size_t i = 0; i < op_count_values(&data->shape); i++)
        op_store_special(data, X, i, rng_below(r, 8), r);
}

const op_def op_argmax = {
    .name = "argmax",
    .doc = "the place of each row's largest value, ties to the lower index",
    .variables = {OP_ROWS_AND_COLS(65536), [CHECKED] = FLAG("checked", "1: a row with a NaN or an infinity gets -1")},
    .operands =
        {
            [X] = OP_MATRIX("x", "the rows", OP_IN),
            [ARGMAX_INDEX] = OP_FOR_EACH_ROW("index", "a column for each row; any column if the row has a NaN", OP_OUT,
                                             .type = "i32"),
        },
    .flops = "rows * cols",
    .split = "rows",
    .recipes = {OP_LARGEST_RECIPES(plant_peaks, plant_nans, plant_minus_infinity),
                {"spoiled", .finish = spoil_rows, .by_name = true}},
    .edges =
        {
            [OP_EDGE_TIES] = {"of equal largest values, the first is taken", .always_fails = true},
            [OP_EDGE_NAN] = {"a row with a NaN still gets one of its columns", .always_fails = true},
            [OP_EDGE_MINUS_INFINITY] = {"minus infinity is less than every other value"},
        },
    .fixed = SHAPES("rows=1,cols=1", "rows=67,cols=3", "rows=33,cols=65", "rows=9,cols=1025",
                    "rows=4,cols=32000:uniform,peaks", "rows=1,cols=151936:uniform,peaks",
                    FORM("checked=1", "rows=67,cols=3:spoiled"), FORM("checked=1", "rows=32,cols=1025:spoiled"),
                    FORM("checked=1", "rows=8,cols=32000:spoiled")),
    .real_sizes = SHAPES(OP_LONG_ROW ":uniform,peaks", OP_MANY_ROWS ":tiled", "rows=1031,cols=1031:diagonal"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled", "rows=1025,cols=4100:diagonal"),
    .bench = SHAPES("rows=1,cols=128256"),
    .reference = argmax,
};

const op_def op_sort = {
    .name = "sort",
    .doc = "sorts each row, and tells where each value came from; ties may come in any order",
    .variables =
        {
            OP_ROWS_AND_COLS(4096),
            [BY_MAGNITUDE] = FLAG("by_magnitude", "1: signs do not count"),
            [DESCENDING] = FLAG("descending", "1: the largest comes first"),
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "the rows, with no NaN", OP_IN),
            [SORT_Y] = OP_MATRIX("y", "the sorted rows", OP_OUT),
            [SORT_INDEX] = OP_MATRIX("index", "the column of x that each value of y came from", OP_OUT, .type = "i32"),
        },
    /* Comparisons: about log2(cols) for each value. */
    .flops = "rows * cols * (cols > 4096 ? 16 : cols > 256 ? 12 : cols > 16 ? 8 : 4)",
    .split = "rows",
    .recipes =
        {
            {"flat", .draw = {[X] = CONSTANT(1)}},
            {"uniform"},
            {"ties", .draw = {[X] = INTEGERS(-4, 4)}, .finish = op_sign_zeros},
            {"close", .draw = {[X] = UNIFORM(1e5, 100001)}},
            {"octaves", .draw = {[X] = OCTAVES(-60, 59)}},
            {"minus_infinity", .finish = plant_minus_infinity, .edge = OP_EDGE_MINUS_INFINITY},
            TILED(),
        },
    .edges = {[OP_EDGE_MINUS_INFINITY] = {"minus infinity is sorted as any other value is"}},
    .fixed = SHAPES("rows=1,cols=1", "rows=67,cols=3", "rows=3,cols=256,descending=1", "rows=3,cols=257,by_magnitude=1",
                    "rows=2,cols=1023,by_magnitude=1,descending=1", "rows=1,cols=11008:ties,octaves"),
    .real_sizes = SHAPES("rows=1,cols=32003:uniform", OP_MANY_ROWS ":tiled"),
    .largest = SHAPES("rows=1,cols=128256:uniform"),
    .bench = SHAPES("rows=1,cols=32000"),
    .cases = 12,
    .reference = sort,
};

const op_def op_nan_scan = {
    .name = "nan_scan",
    .doc = "counts the NaNs of each row, and finds the first",
    .variables =
        {
            OP_ROWS_AND_COLS(65536),
            [TYPE] = {"type", "of x", OP_TYPE, .types = OP_FLOAT_TYPES, .plain = "f32"},
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "the rows", OP_IN, .type = "type"),
            [COUNT] = OP_FOR_EACH_ROW("count", "how many values of a row are NaN", OP_OUT, .type = "i32"),
            [FIRST] = OP_FOR_EACH_ROW("first", "the column of the first, or -1", OP_OUT, .type = "i32"),
        },
    .flops = "rows * cols",
    .split = "rows",
    .recipes =
        {
            {"clean", .draw = {[X] = OCTAVES(-60, 59)}},
            {"few", .finish = hide_nans},
            {"flood", .finish = flood_with_nans},
            DIAGONAL(NAN),
            TILED(.finish = hide_nans),
        },
    .fixed = SHAPES("rows=1,cols=1", "rows=67,cols=3", "rows=33,cols=67,type=f16", "rows=33,cols=67,type=bf16",
                    "rows=2,cols=100003:few,flood"),
    .real_sizes = SHAPES(OP_LONG_ROW ":few", OP_MANY_ROWS ":tiled", "rows=1031,cols=1031:diagonal"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled"),
    .bench = SHAPES("rows=4096,cols=4096"),
    .makes_nan = true,
    .reference = nan_scan,
};
