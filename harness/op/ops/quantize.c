#include "reference/quantize.h"
#include "op/ops/matmul.h"
#include "op/ops/rows.h"
#include "op/types.h"
#include "reference/fast/products.h"

enum { X, Q, D };
enum { M, K, TYPE };
enum { W, Y = D + 1 };

static void quantize_q8(const op_call *call)
{
    ref_quantize_q8(call->arith, op_count_values(call->shape), call->in[X], call->out[Q], call->out[D]);
}

static void gemv_q8(const op_call *call)
{
    ref_fast_gemv_q8(call->arith, &call->packed[W], call->in[Q], call->in[D], call->out[Y]);
}

/* Each block has a magnitude of its own, and one in 16 is all zeros. */
static void scale_blocks(op_data *data, rng *r)
{
    double size = 0;
    for (size_t i = 0; i < op_count_values(&data->shape); i++) {
        if (i % REF_Q8_BLOCK == 0)
            size = op_draw_one((op_draw)OCTAVES(-40, 40), r);
        op_data_set(data, X, i, op_data_get(data, X, i) * size);
    }
}

const op_def op_quantize_q8 = {
    .name = "quantize_q8",
    .doc = "for each 32 values, d = max |x| / 127 and q = x / d, rounded to nearest",
    .variables =
        {
            [ROWS] = {"rows", NULL, OP_SIZE, .low = 1, .high = 512},
            [COLS] = {"cols", "values in a row", OP_SIZE, .low = 32, .high = 16384, .step = 32},
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "the rows", OP_IN),
            [Q] = OP_MATRIX("q", "the quantised values; 0 where x is", OP_OUT, .type = "i8"),
            [D] = {"d", "a scale for each block", OP_OUT, .rows = "rows", .cols = "cols / 32", .cut = OP_BY_ROWS},
        },
    .flops = "2 * rows * cols",
    .split = "rows",
    .recipes =
        {
            {"ones", .draw = {[X] = CONSTANT(1)}, .simple = true},
            {"uniform"},
            {"negative", .draw = {[X] = UNIFORM(-1e5, -300)}},
            {"outliers", .draw = {[X] = OUTLIERS(1e3, 2e5)}},
            {"scaled", .finish = scale_blocks},
            TILED(),
        },
    .fixed = SHAPES("rows=1,cols=32", "rows=67,cols=96", "rows=2,cols=11008:uniform,scaled"),
    .real_sizes = SHAPES("rows=1,cols=262176:uniform", "rows=65539,cols=32:tiled"),
    .largest = SHAPES("rows=4099,cols=4128:tiled"),
    .bench = SHAPES("rows=1,cols=4096"),
    .cases = 12,
    .reference = quantize_q8,
};

/* clang-format off */
#define MATRIX_SIZE                                                                                                    \
    [M] = {"m", "rows of W", OP_SIZE, .low = 1, .high = 4096},                                                         \
    [K] = {"k", "columns of W", OP_SIZE, .low = 32, .high = 16384, .step = 32}
#define OPERANDS(weights, type_of_weights)                                                                             \
    [W] = {"w", weights, OP_IN, .rows = "m", .cols = "k", .type = (type_of_weights), .packed = true,                   \
           .cut = OP_BY_ROWS},                                                                                         \
    [Q] = {"q", "the vector's quantised values", OP_IN, .cols = "k", .type = "i8"},                                    \
    [D] = {"d", "a scale for each 32 of them", OP_IN, .cols = "k / 32"},                                               \
    [Y] = {"y", "the product", OP_OUT, .cols = "m", .cut = OP_BY_COLS}
/* clang-format on */

const op_def op_gemv_q4_0_q8 = {
    .name = "gemv_q4_0_q8",
    .doc = "y = W (d q), on Q4_0 weights and what quantize_q8 gives; a block's products are summed as integers",
    .variables = {MATRIX_SIZE},
    .operands = {OPERANDS("as for gemv_q4_0", "q4_0")},
    .flops = "2 * m * k",
    .split = "m",
    .recipes = {OP_Q8_RECIPES},
    .fixed = SHAPES("m=1,k=32", "m=67,k=96", "m=65,k=4096:grid,uniform", "m=9,k=16384:grid,large"),
    .real_sizes = SHAPES("m=9,k=28704:grid", "m=262147,k=32:tiled"),
    .largest = SHAPES("m=4099,k=4128:tiled"),
    .bench = SHAPES("m=4096,k=4096"),
    .cases = 12,
    .reference = gemv_q8,
    .sweep = op_sweep_matmul,
    .sweep_takes = op_has_narrow_output,
};

const op_def op_gemv_q8 = {
    .name = "gemv_q8",
    .doc = "y = W (d q), on weights of any format that holds whole numbers; runs of products are summed as integers",
    .variables = {MATRIX_SIZE, [TYPE] = OP_Q8_WEIGHT_TYPE},
    .operands = {OPERANDS("the weights", "type")},
    .where = "k % type_block == 0",
    .flops = "2 * m * k",
    .split = "m",
    .recipes = {OP_Q8_RECIPES},
    .fixed = SHAPES("m=1,k=32", "m=67,k=96", "m=65,k=4096,type=q4_k:grid,uniform", "m=9,k=16384,type=q6_k:grid,large"),
    .real_sizes = SHAPES("m=9,k=28704:grid", "m=65539,k=32:tiled"),
    .largest = SHAPES("m=4099,k=4128:tiled"),
    .bench = SHAPES("m=4096,k=4096,type=q4_k"),
    .cases = 4,
    .reference = gemv_q8,
    .sweep = op_sweep_matmul,
    .sweep_takes = op_has_narrow_output,
};
