#include "reference/norm.h"
#include "base/memory.h"
#include "op/ops/edges.h"
#include "op/ops/norm_rows.h"
#include "op/sweep.h"

enum { EPS = COLS + 1, WEIGHTED };
enum { WEIGHT = X + 1, Y };
enum { A, B };
enum { SUM };

static void rms_norm(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    for (size_t at = 0; at < op_count_values(call->shape); at += cols)
        ref_rms_norm(call->arith, cols, op_real(call->shape, EPS), call->site[SUM], call->in[X] + at, call->in[WEIGHT],
                     call->out[Y] + at);
}

static bool is_all_zeros(const ref_value *row, size_t cols)
{
    for (size_t i = 0; i < cols; i++)
        if (row[i].value != 0)
            return false;
    return true;
}

static void cosine(const op_call *call)
{
    size_t cols = op_size(call->shape, COLS);
    for (size_t row = 0; row < op_size(call->shape, ROWS); row++) {
        const ref_value *a = call->in[A] + row * cols, *b = call->in[B] + row * cols;
        call->out[Y][row] = ref_cosine(call->arith, cols, call->site[SUM], a, b);
        if (op_is_waived(call, OP_EDGE_EMPTY_ROWS) && (is_all_zeros(a, cols) || is_all_zeros(b, cols)))
            op_leave_unjudged(call->out[Y] + row, 1);
    }
}

/* b is a, but for the signs of a quarter of its values. */
static void thin_pairs(op_data *data, rng *r)
{
    op_thin_rows(data, r);
    for (size_t i = 0; i < op_count_values(&data->shape); i++)
        op_data_set(data, B, i, op_data_get(data, A, i) * (rng_below(r, 4) ? 1 : -1));
}

/* Keeps a few values of each row of x, all of one magnitude, and returns how many. Launch 0 has one square that needs
 * the declared bits, and small ones that a coarser type loses beside it. */
static uint64_t keep_few(op_sweep *s, double margin)
{
    op_data *data = s->data;
    uint64_t rows = data->extent[X].rows, cols = data->extent[X].cols;
    double unit = op_narrow_unit_inside(s->contract);
    if (s->launch == 0) {
        uint64_t terms = 2 + rng_below(s->r, 3);
        for (uint64_t i = 0; i < rows * terms; i++) {
            double size = i % terms < terms - 1 ? 4 : unit > 0x1p-10 ? 24 : 68;
            uint64_t at = i / terms * cols + op_draw_place(s->r, cols);
            op_data_set(data, X, at, size * rng_sign(s->r));
        }
        return terms;
    }
    uint64_t groups = op_sweep_rows(s, rows, cols, op_few_terms(unit, margin));
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t c = op_sweep_group(s, rows, groups, row); c < cols; c += groups)
            op_data_set(data, X, row * cols + c, 16 * rng_sign(s->r));
    return ceil_div(cols, groups);
}

/* A kernel may scale the terms, so their sum is not taken as exact. It may also keep the mean in the sum's type. */
static double error_of_few(const op_sweep *s, uint64_t terms)
{
    double error = ref_compound(op_narrow_unit(s->contract->site_rounding[SUM]), (double)terms + 3);
    return error / (1 - error);
}

static void sweep_norm(op_sweep *s)
{
    op_data_fill(s->data, WEIGHT, (op_draw)SIGNED(1, 8), s->r);
    s->data->sparse.relative = error_of_few(s, keep_few(s, 2)) / 2;
}

/* A quarter of the products are negative, or a term that all three sums lack would not show. */
static void sweep_cosine(op_sweep *s)
{
    double error = error_of_few(s, keep_few(s, 6));
    uint64_t alive = s->start;
    for (size_t i = 0; i < op_data_count(s->data, A); i++) {
        double a = op_data_get(s->data, A, i);
        alive += a != 0;
        op_data_set(s->data, B, i, s->launch && alive % 4 == 0 ? -a : a);
    }
    s->data->sparse.relative = error;
    s->data->sparse.absolute = error * (1 + error);
}

const op_def op_rms_norm = {
    .name = "rms_norm",
    .doc = "y = x / sqrt(mean(x^2) + eps) * weight, for each row",
    .variables =
        {
            OP_ROWS_AND_COLS(16384),
            [EPS] = {"eps", "added to the mean square", OP_REAL, .reals = {1e-6, 1e-12, 0.25}, .plain = "1e-5"},
            [WEIGHTED] = {"weighted", "0: there is no weight", OP_CHOICE, .high = 1, .plain = "1"},
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "the rows", OP_IN),
            [WEIGHT] = {"weight", "a factor for each column", OP_IN, .rows = "weighted ? 1 : 0", .cols = "cols"},
            [Y] = OP_MATRIX("y", "as x", OP_OUT),
        },
    .where = "eps >= 0",
    .flops = "4 * rows * cols",
    .split = "rows",
    .sites = {[SUM] = "sum"},
    .recipes =
        {
            {"ones", .draw = {[X] = CONSTANT(1), [WEIGHT] = CONSTANT(1)}, .simple = true},
            {"sparse", .draw = {[X] = SIGNED(7, 8), [WEIGHT] = SIGNED(1, 8)}, .finish = op_thin_rows, .witness = true},
            {"uniform"},
            {"large", .draw = {[X] = UNIFORM(300, 1e4)}},
            {"outliers", .draw = {[X] = OUTLIERS(1, 2e5)}},
            {"tiny", .draw = {[X] = UNIFORM(-0x1p-8, 0x1p-8)}}, /* eps matters */
            {"scaled", .finish = op_scale_rows},
            DIAGONAL(100, .witness = true),
            TILED(),
        },
    .fixed = SHAPES("rows=1,cols=1", "rows=33,cols=5", "rows=3,cols=64", "rows=5,cols=257,eps=1e-6", "rows=2,cols=4096",
                    "rows=3,cols=16385:sparse,large", "rows=1025,cols=3:uniform", FORM("weighted=0", "rows=5,cols=67")),
    .real_sizes = SHAPES("rows=2,cols=28675:sparse,large", OP_MANY_ROWS ":tiled", "rows=1031,cols=1031:diagonal"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled"),
    .bench = SHAPES("rows=1,cols=4096", "rows=4096,cols=4096"),
    .reference = rms_norm,
    .sweep = sweep_norm,
};

const op_def op_cosine = {
    .name = "cosine",
    .doc = "y = a . b / (|a| |b|), for each pair of rows",
    .variables = {OP_ROWS_AND_COLS(16384)},
    .operands =
        {
            [A] = OP_MATRIX("a", "the first rows", OP_IN),
            [B] = OP_MATRIX("b", "the second rows", OP_IN),
            [Y] = OP_FOR_EACH_ROW("y", "the cosines; 0 where either row is all zeros", OP_OUT),
        },
    .flops = "6 * rows * cols",
    .split = "rows",
    .sites = {[SUM] = "sum"},
    .recipes =
        {
            {"ones", .draw = {[A] = CONSTANT(1), [B] = CONSTANT(1)}, .simple = true},
            {"sparse", .draw = {[A] = SIGNED(7, 8)}, .finish = thin_pairs, .witness = true},
            {"uniform", .draw = {[A] = UNIFORM(-1, 2), [B] = UNIFORM(-2, 1)}},
            {"large", .draw = {[A] = UNIFORM(300, 1e4), [B] = UNIFORM(300, 1e5)}},
            {"scaled", .draw = {[A] = UNIFORM(0.5, 2), [B] = UNIFORM(-1, 2)}, .finish = op_scale_rows},
            DIAGONAL(100, .draw = {[B] = UNIFORM(1, 2)}, .witness = true),
            TILED(.draw = {[A] = UNIFORM(-1, 2), [B] = UNIFORM(-2, 1)}),
        },
    .edges = {[OP_EDGE_EMPTY_ROWS] = {"a row of zeros gives 0", .always_fails = true}},
    .fixed = SHAPES("rows=1,cols=1:uniform", "rows=67,cols=5", "rows=5,cols=257", "rows=2,cols=4096",
                    "rows=3,cols=16385:sparse,large"),
    .real_sizes = SHAPES(OP_LONG_ROW ":sparse", OP_MANY_ROWS ":tiled", "rows=1031,cols=1031:diagonal"),
    .largest = SHAPES(OP_MANY_VALUES ":tiled"),
    .bench = SHAPES("rows=4096,cols=4096"),
    .reference = cosine,
    .sweep = sweep_cosine,
};
