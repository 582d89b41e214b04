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
    .operands = {[X] = OP_MATRIX("x", "the values", OP_IN, NULL), [Y] = OP_MATRIX("y", "the result", OP_OUT, NULL)},
    .flops = "9 * rows * cols",
    .split = "rows",
    .recipes =
        {
            {"ones", {{OP_DRAW_CONSTANT, 1}}, .simple = true},
            {"uniform", {{OP_DRAW_UNIFORM, -4, 4}}},
            {"outliers", {{OP_DRAW_OUTLIERS, 20, 2e5}}}, /* a tanh made of exponentials overflows from x = 10 */
            {"octaves", {{OP_DRAW_OCTAVES, -30, 3}}},
        },
    .fixed = (const char *const[]){"rows=1,cols=1:uniform", "rows=3,cols=67", "rows=1,cols=14337", NULL},
    .bench = (const char *const[]){"rows=2048,cols=4096", NULL},
    .reference = gelu,
};
