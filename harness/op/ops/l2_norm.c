#include "reference/l2_norm.h"
#include "op/ops/norm_rows.h"

enum { EPS = COLS + 1 };
enum { Y = X + 1 };
enum { SUM };

static void l2_norm(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    for (size_t at = 0; at < op_count_values(call->shape); at += cols)
        ref_l2_norm(call->arith, cols, op_real(call->shape, EPS), call->site[SUM], call->in[X] + at, call->out[Y] + at);
}

const op_def op_l2_norm = {
    .name = "l2_norm",
    .doc = "y = x / sqrt(sum(x^2) + eps), for each row",
    .variables =
        {
            OP_ROWS_AND_COLS(4096),
            [EPS] = {"eps", "added to the sum of squares", OP_REAL, .reals = {1e-5, 1e-12, 0.25}, .plain = "1e-6"},
        },
    .operands = {[X] = OP_MATRIX("x", "the rows", OP_IN), [Y] = OP_MATRIX("y", "as x", OP_OUT)},
    .where = "eps >= 0",
    .flops = "3 * rows * cols",
    .split = "rows",
    .sites = {[SUM] = "sum"},
    .recipes =
        {
            {"ones", .draw = {[X] = CONSTANT(1)}, .simple = true},
            {"sparse", .draw = {[X] = SIGNED(7, 8)}, .finish = op_thin_rows, .witness = true},
            {"uniform"},
            {"large", .draw = {[X] = UNIFORM(300, 1e4)}},
            {"tiny", .draw = {[X] = UNIFORM(-0x1p-12, 0x1p-12)}}, /* eps matters */
            {"scaled", .finish = op_scale_rows},
            TILED(),
        },
    .fixed = SHAPES("rows=1,cols=1:uniform", "rows=33,cols=5", "rows=16,cols=128", "rows=3,cols=4097:sparse,large"),
    .real_sizes = SHAPES(OP_MANY_ROWS ":tiled"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled"),
    .bench = SHAPES("rows=16,cols=128", "rows=8192,cols=128"),
    .cases = 12,
    .reference = l2_norm,
};
