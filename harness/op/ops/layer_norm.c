#include "reference/layer_norm.h"
#include "op/ops/norm_rows.h"

enum { EPS = COLS + 1, WEIGHTED, BIASED };
enum { WEIGHT = X + 1, BIAS, Y };
enum { SUM };

static void layer_norm(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    for (size_t at = 0; at < op_count_values(call->shape); at += cols)
        ref_layer_norm(call->arith, cols, op_real(call->shape, EPS), call->site[SUM], call->in[X] + at,
                       call->in[WEIGHT], call->in[BIAS], call->out[Y] + at);
}

/* Moves each row as far from 0 as its bound allows, which is further for a short one. The mean's error stays under a
 * tenth of the deviation, while mean(x^2) - mean^2 cancels to noise. */
static void offset_rows(op_data *data, rng *r)
{
    double furthest = 0x1p18 / (double)(data->extent[X].cols + 64);
    for (uint64_t row = 0; row < data->extent[X].rows; row++) {
        double size = furthest * (1 + rng_unit(r)) / 2;
        op_data_shift_row(data, X, row, rng_sign(r) * size);
    }
}

const op_def op_layer_norm = {
    .name = "layer_norm",
    .doc = "y = (x - mean(x)) / sqrt(variance(x) + eps) * weight + bias, for each row",
    .variables =
        {
            [ROWS] = {"rows", NULL, OP_SIZE, .low = 1, .high = 512},
            [COLS] = {"cols", "values in a row", OP_SIZE, .low = 2, .high = 16384},
            [EPS] = {"eps", "added to the variance", OP_REAL, .reals = {1e-6, 1e-12, 0.25}, .plain = "1e-5"},
            [WEIGHTED] = FLAG("weighted", "1: there is a weight"),
            [BIASED] = FLAG("biased", "1: there is a bias"),
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "the rows", OP_IN),
            [WEIGHT] = {"weight", "a factor for each column", OP_IN, .rows = "weighted", .cols = "cols"},
            [BIAS] = {"bias", "a term for each column", OP_IN, .rows = "biased", .cols = "cols"},
            [Y] = OP_MATRIX("y", "as x", OP_OUT),
        },
    .where = "eps >= 0",
    .flops = "7 * rows * cols",
    .split = "rows",
    .sites = {[SUM] = "sum"},
    .recipes =
        {
            {"sparse", .draw = {[X] = SIGNED(7, 8), [WEIGHT] = SIGNED(1, 8)}, .finish = op_thin_rows, .witness = true},
            {"uniform", .draw = {[X] = UNIFORM(-1, 2)}},
            {"offset", .finish = offset_rows},
            {"large", .draw = {[X] = UNIFORM(300, 1e4)}},
            {"outliers", .draw = {[X] = OUTLIERS(1, 2e5)}},
            {"tiny", .draw = {[X] = UNIFORM(-0x1p-8, 0x1p-8)}}, /* eps matters */
            {"scaled", .finish = op_scale_rows},
            DIAGONAL(100, .witness = true),
            TILED(.draw = {[X] = UNIFORM(-1, 2)}),
        },
    .fixed = SHAPES("rows=1,cols=2:uniform", "rows=33,cols=5", "rows=9,cols=64,weighted=1,biased=1",
                    "rows=5,cols=257,eps=1e-6,weighted=1", "rows=2,cols=4096,biased=1",
                    "rows=3,cols=16385:sparse,large", "rows=1025,cols=3:uniform"),
    .real_sizes = SHAPES("rows=2,cols=28675:sparse,large", OP_MANY_ROWS ":tiled", "rows=1031,cols=1031:diagonal"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled"),
    .bench = SHAPES("rows=1,cols=4096", "rows=4096,cols=4096"),
    .reference = layer_norm,
};
