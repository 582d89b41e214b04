#include "op/ops/matmul.h"

#include "op/blocks.h"
#include "op/shape.h"
#include "reference/fast/products.h"

enum { M, K, TYPE, N_TOKENS };
enum { W, X, Y };
enum { I8_N_TOKENS = K + 1 };
enum { I8_SCALE = W + 1, I8_X, I8_Y };
enum { SUM };

void op_fill_grid(op_data *data, rng *r)
{
    int x = W + 1;
    while (!g_str_equal(data->shape.op->operands[x].cols, "k"))
        x++;
    double largest_weight = 2 * MAX(ref_formats[data->extent[W].type].reach, 4);
    double room = 0x1p18 / (largest_weight * (double)data->extent[W].cols);
    op_draw draw = SIGNED(1, CLAMP(room, 1, 8));
    for (uint64_t i = 0; i < op_data_count(data, x); i++) {
        double value = op_draw_one(draw, r);
        op_data_set(data, x, i, rng_unit(r) < room ? value : 0);
    }
}

/* A block's sum may be scaled last, and is then up to 2^16 times the scale: 32 products of 12 and an int8. */
void op_fill_extreme_weights(op_data *data, rng *r G_GNUC_UNUSED)
{
    op_blocks_make_extreme(&data->extent[W], 105, data->bytes[W]);
}

/* Activations of +-127 come through int8 unchanged, so the exact gate holds for a kernel that declares x:q8. */
static void fill_full_scale(op_data *data, rng *r)
{
    op_fill_grid(data, r);
    for (uint64_t i = 0; i < op_data_count(data, X); i++)
        op_data_set(data, X, i, 127 * CLAMP(op_data_get(data, X, i), -1, 1));
}

static double full_scale_step(const op_shape *shape G_GNUC_UNUSED)
{
    return 127;
}

#define RECIPES                                                                                                        \
    OP_MATMUL_RECIPES,                                                                                                 \
        {"full_scale", .draw = {[W] = SIGNED(1, 8)}, .finish = fill_full_scale, .step = full_scale_step},              \
        OP_MATMUL_TILED,

static void matmul(const op_call *call)
{
    size_t n_tokens = op_shape_extent(call->shape, X).rows;
    ref_fast_matmul(call->arith, &call->packed[W], n_tokens, call->in[X], call->site[SUM], call->out[Y]);
    op_allow_unscaled_sums(call, NULL);
}

static void matmul_i8(const op_call *call)
{
    size_t n_tokens = op_shape_extent(call->shape, I8_X).rows;
    ref_matrix w = call->packed[W];
    w.row_scales = call->in[I8_SCALE];
    ref_fast_matmul(call->arith, &w, n_tokens, call->in[I8_X], call->site[SUM], call->out[I8_Y]);
    op_allow_unscaled_sums(call, w.row_scales);
}

const op_def op_gemv_q4_0 = {
    .name = "gemv_q4_0",
    .doc = "y = W x, on Q4_0 weights",
    .variables =
        {
            [M] = {"m", "rows of W", OP_SIZE, .low = 1, .high = 4096},
            [K] = {"k", "columns of W", OP_SIZE, .low = 32, .high = 16384, .step = 32},
        },
    .operands =
        {
            [W] = {"w", "18-byte blocks: an f16 d, then byte j holds weights j and j + 16 as d * (nibble - 8)", OP_IN,
                   .rows = "m", .cols = "k", .type = "q4_0", .packed = true, .cut = OP_BY_ROWS},
            [X] = {"x", "the vector", OP_IN, .cols = "k"},
            [Y] = {"y", "the product", OP_OUT, .cols = "m", .cut = OP_BY_COLS},
        },
    .flops = "2 * m * k",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {RECIPES},
    .fixed = SHAPES("m=1,k=32", "m=2,k=64", "m=67,k=96", "m=129,k=32", "m=255,k=1056", "m=64,k=256",
                    "m=257,k=2080:grid,uniform,full_scale", "m=65,k=4096", "m=97,k=11008:grid,uniform,full_scale",
                    "m=64,k=16384:grid,uniform,full_scale", "m=4097,k=160:grid", "m=65537,k=32:grid"),
    .real_sizes = SHAPES("m=65,k=28704:grid,uniform", "m=262147,k=32:tiled"),
    .largest = SHAPES("m=4100,k=4128:tiled"),
    .bench = SHAPES("m=4096,k=4096", "m=11008,k=4096", "m=32000,k=4096"),
    .cases = 200,
    .reference = matmul,
    .sweep = op_sweep_matmul,
};

/* clang-format off */
#define MATRIX_SIZE                                                                                                    \
    [M] = {"m", "rows of W", OP_SIZE, .low = 1, .high = 2048},                                                         \
    [K] = {"k", "columns of W", OP_SIZE, .low = 1, .high = 16384}
#define ANY_WEIGHTS MATRIX_SIZE, [TYPE] = WEIGHT_TYPE("of the weights")
/* clang-format on */

const op_def op_gemv = {
    .name = "gemv",
    .doc = "y = W x, on weights of any format",
    .variables = {ANY_WEIGHTS},
    .operands =
        {
            [W] = {"w", "the weights", OP_IN, .rows = "m", .cols = "k", .type = "type", .packed = true,
                   .cut = OP_BY_ROWS},
            [X] = {"x", "the vector", OP_IN, .cols = "k"},
            [Y] = {"y", "the product", OP_OUT, .cols = "m", .cut = OP_BY_COLS},
        },
    .where = "k % type_block == 0",
    .flops = "2 * m * k",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {RECIPES OP_MATMUL_EXTREMES},
    .fixed = SHAPES(
        "m=1,k=1", "m=67,k=172", "m=64,k=16384:grid,uniform,full_scale", "m=65,k=99,type=f16",
        "m=65,k=99,type=bf16:grid,tiny", "m=65,k=96,type=q4_0:grid,tiny", "m=65,k=96,type=q4_1:grid,tiny",
        "m=65,k=96,type=q5_0:grid,tiny", "m=65,k=96,type=q8_0:grid,tiny", "m=65,k=96,type=q8_f32:grid,uniform",
        "m=65,k=768,type=q4_k:grid,uniform", "m=65,k=768,type=q5_k:grid,uniform", "m=65,k=768,type=q6_k:grid,uniform",
        FORM("type=q5_1", "m=65,k=96:grid,tiny"), FORM("type=q2_k", "m=65,k=768:grid,uniform"),
        FORM("type=q3_k", "m=65,k=768:grid,uniform"), FORM("type=iq4_nl", "m=65,k=96:grid,tiny"),
        FORM("type=iq4_xs", "m=65,k=768:grid,uniform"), FORM("type=mxfp4", "m=65,k=96:grid,uniform,extremes"),
        FORM("type=fp8_f32", "m=65,k=384:grid,uniform,extremes")),
    .real_sizes = SHAPES("m=65,k=28704:grid,uniform", "m=262147,k=32:tiled", "m=9,k=28672,type=q4_k:grid"),
    .largest = SHAPES("m=4100,k=4128:tiled"),
    .bench = SHAPES("m=4096,k=4096", "m=4096,k=4096,type=f16", "m=4096,k=4096,type=q4_k"),
    .cases = 48,
    .reference = matmul,
    .sweep = op_sweep_matmul,
};

const op_def op_gemm = {
    .name = "gemm",
    .doc = "y[t] = W x[t] for a batch of tokens, on weights of any format",
    .variables = {ANY_WEIGHTS, [N_TOKENS] = {"n_tokens", "rows of x and y", OP_SIZE, .low = 1, .high = 256}},
    .operands =
        {
            [W] = {"w", "the weights", OP_IN, .rows = "m", .cols = "k", .type = "type", .packed = true,
                   .cut = OP_BY_ROWS},
            [X] = {"x", "a vector for each token", OP_IN, .rows = "n_tokens", .cols = "k"},
            [Y] = {"y", "a product for each token", OP_OUT, .rows = "n_tokens", .cols = "m", .cut = OP_BY_COLS},
        },
    .where = "k % type_block == 0",
    .flops = "2 * m * k * n_tokens",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {RECIPES OP_MATMUL_EXTREMES},
    .fixed = SHAPES("m=1,k=1,n_tokens=1", "m=67,k=172,n_tokens=5", "m=17,k=16384,n_tokens=4:grid,uniform,full_scale",
                    "m=129,k=64,n_tokens=131,type=f16:grid,uniform", "m=130,k=288,n_tokens=129,type=q4_0:grid,uniform",
                    "m=33,k=768,n_tokens=9,type=q6_k:grid,uniform", "m=196,k=512,n_tokens=163,type=q4_0:grid",
                    "m=19,k=11008,n_tokens=17,type=q4_0:grid", FORM("type=mxfp4", "m=33,k=96,n_tokens=9:grid,extremes"),
                    FORM("type=fp8_f32", "m=33,k=384,n_tokens=9:grid,extremes"),
                    FORM("type=q5_1", "m=33,k=96,n_tokens=9:grid"), FORM("type=q2_k", "m=33,k=768,n_tokens=9:grid"),
                    FORM("type=q3_k", "m=33,k=768,n_tokens=9:grid"), FORM("type=iq4_nl", "m=33,k=96,n_tokens=9:grid"),
                    FORM("type=iq4_xs", "m=33,k=768,n_tokens=9:grid")),
    .real_sizes = SHAPES("m=5,k=28704,n_tokens=3:grid", "m=67,k=64,n_tokens=515:grid", "m=2,k=32,n_tokens=65539:grid",
                         "m=262147,k=32,n_tokens=2:tiled"),
    .largest = SHAPES("m=4100,k=4128,n_tokens=2:tiled", "m=32771,k=8,n_tokens=515:tiled"),
    .bench = SHAPES("m=4096,k=4096,n_tokens=64,type=q4_0"),
    .reference = matmul,
    .sweep = op_sweep_matmul,
};

/* clang-format off */
#define I8_WEIGHTS                                                                                                     \
    [W] = {"w", "the weights", OP_IN, .rows = "m", .cols = "k", .type = "i8", .packed = true, .cut = OP_BY_ROWS},      \
    [I8_SCALE] = {"scale", "multiplies a row of w", OP_IN, .cols = "m", .type = "f16", .cut = OP_BY_COLS,              \
                  .with_weights = true}

#define I8_RECIPES                                                                                                     \
    {"ones", .draw = {[W] = CONSTANT(1), [I8_SCALE] = CONSTANT(1), [I8_X] = CONSTANT(1)}, .step = op_unit_step,        \
     .simple = true},                                                                                                  \
    {"grid", .draw = {[W] = SIGNED(1, 8), [I8_SCALE] = SIGNED(1, 2)}, .finish = op_fill_grid, .step = op_unit_step},   \
    {"uniform", .draw = {[W] = INTEGERS(-127, 127)}, .noise = true},                                                   \
    {"large", .draw = {[W] = INTEGERS(-128, -100), [I8_SCALE] = UNIFORM(4, 8), [I8_X] = UNIFORM(300, 1e4)}},           \
    {"outliers", .draw = {[W] = INTEGERS(-128, 127), [I8_X] = OUTLIERS(1, 2e5)}},                                      \
    {"tiny", .draw = {[W] = INTEGERS(-128, 127), [I8_SCALE] = UNIFORM(-0x1p-14, 0x1p-14)}},                            \
    {"octaves", .draw = {[W] = INTEGERS(-128, 127), [I8_SCALE] = OCTAVES(-20, 8), [I8_X] = OCTAVES(-30, 30)}},      \
    TILED(.draw = {[W] = SIGNED(1, 8), [I8_SCALE] = SIGNED(1, 2)}, .finish = op_fill_grid, .step = op_unit_step)
/* clang-format on */

const op_def op_gemv_i8 = {
    .name = "gemv_i8",
    .doc = "y = scale * (W x), on int8 weights with an f16 scale for each row",
    .variables = {MATRIX_SIZE},
    .operands =
        {
            I8_WEIGHTS,
            [I8_X] = {"x", "the vector", OP_IN, .cols = "k"},
            [I8_Y] = {"y", "the product", OP_OUT, .cols = "m", .cut = OP_BY_COLS},
        },
    .flops = "2 * m * k",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {I8_RECIPES},
    .fixed = SHAPES("m=1,k=1", "m=67,k=173", "m=65,k=4096:grid,uniform", "m=33,k=16384:grid,large"),
    .real_sizes = SHAPES("m=65,k=28704:grid,uniform", "m=262147,k=32:tiled"),
    .largest = SHAPES("m=4100,k=4128:tiled"),
    .bench = SHAPES("m=4096,k=4096"),
    .reference = matmul_i8,
    .sweep = op_sweep_matmul,
};

const op_def op_gemm_i8 = {
    .name = "gemm_i8",
    .doc = "y[t] = scale * (W x[t]) for a batch of tokens, on int8 weights with an f16 scale for each row",
    .variables = {MATRIX_SIZE, [I8_N_TOKENS] = {"n_tokens", "rows of x and y", OP_SIZE, .low = 1, .high = 256}},
    .operands =
        {
            I8_WEIGHTS,
            [I8_X] = {"x", "a vector for each token", OP_IN, .rows = "n_tokens", .cols = "k"},
            [I8_Y] = {"y", "a product for each token", OP_OUT, .rows = "n_tokens", .cols = "m", .cut = OP_BY_COLS},
        },
    .flops = "2 * m * k * n_tokens",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {I8_RECIPES},
    .fixed = SHAPES("m=1,k=1,n_tokens=1", "m=67,k=173,n_tokens=5", "m=17,k=16384,n_tokens=4:grid,uniform",
                    "m=129,k=64,n_tokens=131:grid,uniform"),
    .real_sizes = SHAPES("m=5,k=28704,n_tokens=3:grid", "m=67,k=64,n_tokens=515:grid", "m=2,k=32,n_tokens=65539:grid",
                         "m=262147,k=32,n_tokens=2:tiled"),
    .largest = SHAPES("m=4100,k=4128,n_tokens=2:tiled", "m=32771,k=8,n_tokens=515:tiled"),
    .bench = SHAPES("m=4096,k=4096,n_tokens=64"),
    .reference = matmul_i8,
    .sweep = op_sweep_matmul,
};
