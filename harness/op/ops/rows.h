/* What the ops that work row by row share. */
#pragma once

#include "op/data.h"

/* The first two variables of such an op, and the most columns that its random cases reach. */
enum { ROWS, COLS };
#define OP_ROWS_AND_COLS(most)                                                                                         \
    [ROWS] = {"rows", NULL, OP_SIZE, 1, 512}, [COLS] = {"cols", "values in a row", OP_SIZE, 1, most}

/* Operands of rows x cols values, and of one value for each row. */
/* clang-format off */
#define OP_MATRIX(name, doc, role, type) {name, doc, role, "rows", "cols", type, .cut = OP_BY_ROWS}
#define OP_FOR_EACH_ROW(name, doc, type) {name, doc, OP_OUT, NULL, "rows", type, .cut = OP_BY_COLS}
/* clang-format on */

static inline size_t op_count_values(const op_shape *shape)
{
    return op_size(shape, ROWS) * op_size(shape, COLS);
}

/* A place below `count`: as often at one of the ends, where loops go wrong, as anywhere. */
static inline uint64_t op_draw_place(rng *r, uint64_t count)
{
    uint64_t anywhere = rng_below(r, count), places[] = {0, count - 1, anywhere, anywhere};
    return places[rng_below(r, G_N_ELEMENTS(places))];
}
