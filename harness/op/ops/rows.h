/* What the ops that work row by row share. */
#pragma once

#include "op/ops/notation.h"

/* The first two variables of such an op, and the most columns that its random cases reach. */
enum { ROWS, COLS };
/* clang-format off */
#define OP_ROWS_AND_COLS(most)                                                                                         \
    [ROWS] = {"rows", NULL, OP_SIZE, .low = 1, .high = 512},                                                           \
    [COLS] = {"cols", "values in a row", OP_SIZE, .low = 1, .high = (most)}

/* An operand of rows x cols values, and an output of one value for each row. Further fields may follow. */
#define OP_MATRIX(name, doc, ...) {name, doc, __VA_ARGS__, .rows = "rows", .cols = "cols", .cut = OP_BY_ROWS}
#define OP_FOR_EACH_ROW(name, doc, ...) {name, doc, __VA_ARGS__, .cols = "rows", .cut = OP_BY_COLS}

/* A vocabulary in one row, a grid past 65,535, and 2^24 values. Other variables may follow. */
#define OP_LONG_ROW "rows=1,cols=262147"
#define OP_MANY_ROWS "rows=65539,cols=3"
#define OP_MANY_VALUES "rows=4099,cols=4100"
/* clang-format on */

static inline size_t op_count_values(const op_shape *shape)
{
    return op_size(shape, ROWS) * op_size(shape, COLS);
}

/* A random index below `count`. Half of them are the first or the last, where loops go wrong. */
static inline uint64_t op_draw_place(rng *r, uint64_t count)
{
    uint64_t anywhere = rng_below(r, count);
    uint64_t places[] = {0, count - 1, anywhere, anywhere};
    return places[rng_below(r, G_N_ELEMENTS(places))];
}

/* A column for each of `rows`, spread evenly: with as many rows as columns, each column has its turn. */
static inline uint64_t op_draw_diagonal(rng *r, uint64_t row, uint64_t rows, uint64_t cols)
{
    uint64_t first = row * cols / rows, next = (row + 1) * cols / rows;
    return first + rng_below(r, MAX(next - first, 1));
}

/* Gives each row of the first operand the recipe's peak, which visits every position. */
static inline void op_plant_diagonal(op_data *data, rng *r)
{
    uint64_t rows = data->extent[0].rows, cols = data->extent[0].cols;
    for (uint64_t row = 0; row < rows; row++)
        op_data_set(data, 0, row * cols + op_draw_diagonal(r, row, rows, cols), data->recipe->peak);
}

/* clang-format off */
#define DIAGONAL(value, ...) {"diagonal", .finish = op_plant_diagonal, .peak = (value), .by_name = true, __VA_ARGS__}
/* clang-format on */

/* The id of one of `count` rows from `first` on. With `partial`, half of the ids lie outside them, often only just. */
static inline double op_draw_id(rng *r, uint64_t first, uint64_t count, bool partial)
{
    if (!partial || rng_below(r, 2))
        return (double)(first + op_draw_place(r, count));
    if (first > 0 && rng_below(r, 2))
        return (double)op_draw_place(r, first);
    return (double)(first + count + op_draw_place(r, count));
}
