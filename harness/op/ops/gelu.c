#include "reference/gelu.h"
#include "op/ops/rows.h"

enum { X, Y };

static void gelu(const op_call *call)
{
    for (size_t i = 0; i < op_count_values(call->shape); i++)
        call->out[Y][i] = ref_gelu(call->arith, call->in[X][i]);
}

const op_def op_gelu = {
    .name = "gelu",
    .doc = "y = x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3)))",
    .variables = {OP_ROWS_AND_COLS(16384)},
    .operands = {[X] = OP_MATRIX("x", "the values", OP_IN), [Y] = OP_MATRIX("y", "the result", OP_OUT)},
    .flops = "9 * rows * cols",
    .split = "rows",
    .recipes =
        {
            {"ones", .draw = {[X] = CONSTANT(1)}, .simple = true},
            {"uniform", .draw = {[X] = UNIFORM(-4, 4)}},
            {"outliers", .draw = {[X] = OUTLIERS(20, 2e5)}}, /* a tanh made of exponentials overflows from x = 10 */
            {"octaves", .draw = {[X] = OCTAVES(-30, 3)}},
            TILED(.draw = {[X] = UNIFORM(-4, 4)}),
        },
    .fixed = SHAPES("rows=1,cols=1:uniform", "rows=3,cols=67", "rows=1,cols=14337"),
    .real_sizes = SHAPES(OP_LONG_ROW ":uniform", OP_MANY_ROWS ":tiled"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled"),
    .bench = SHAPES("rows=2048,cols=4096"),
    .reference = gelu,
};
