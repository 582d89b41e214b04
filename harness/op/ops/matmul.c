#include "op/ops/matmul.h"

#include "op/data.h"

enum { M, K, TYPE, N_TOKENS };
enum { W, X, Y };
enum { I8_N_TOKENS = K + 1 };
enum { I8_SCALE = W + 1, I8_X, I8_Y };
enum { SUM };

void op_fit_grid(op_data *data, int w, int x, rng *r)
{
    const op_extent *extent = &data->extent[x];
    double weight = 2 * MAX(ref_formats[data->extent[w].type].reach, 4);
    double room = 0x1p18 / (weight * (double)data->extent[w].cols);
    op_draw draw = {OP_DRAW_SIGNED, 1, CLAMP(room, 1, 8)};
    for (uint64_t i = 0; i < extent->rows * extent->cols; i++) {
        double value = op_draw_one(draw, r);
        op_data_set(data, x, i, rng_unit(r) < room ? value : 0);
    }
}

static void fit_grid(op_data *data, rng *r)
{
    op_fit_grid(data, W, X, r);
}

/* Activations of +-127 come through int8 unchanged, so the exact gate holds for a kernel that declares x:q8. */
static void fit_full_scale(op_data *data, rng *r)
{
    op_fit_grid(data, W, X, r);
    for (uint64_t i = 0; i < data->extent[X].rows * data->extent[X].cols; i++)
        op_data_set(data, X, i, 127 * CLAMP(op_data_get(data, X, i), -1, 1));
}

static double full_scale_step(const op_shape *shape G_GNUC_UNUSED)
{
    return 127;
}

#define RECIPES                                                                                                        \
    OP_MATMUL_RECIPES(W, X, fit_grid),                                                                                 \
        {"full_scale", {[W] = {OP_DRAW_SIGNED, 1, 8}}, .finish = fit_full_scale, .step = full_scale_step},

static void gemv(const op_call *call)
{
    ref_matmul(call->arith, &call->packed[W], 1, call->in[X], call->site[SUM], call->out[Y]);
}

static void gemm(const op_call *call)
{
    size_t n_tokens = op_size(call->shape, N_TOKENS);
    ref_matmul(call->arith, &call->packed[W], n_tokens, call->in[X], call->site[SUM], call->out[Y]);
}

static void fit_grid_i8(op_data *data, rng *r)
{
    op_fit_grid(data, W, I8_X, r);
}

static void matmul_i8(const op_call *call, size_t n_tokens)
{
    ref_matrix w = call->packed[W];
    w.row_scales = call->in[I8_SCALE];
    ref_matmul(call->arith, &w, n_tokens, call->in[I8_X], call->site[SUM], call->out[I8_Y]);
}

static void gemv_i8(const op_call *call)
{
    matmul_i8(call, 1);
}

static void gemm_i8(const op_call *call)
{
    matmul_i8(call, op_size(call->shape, I8_N_TOKENS));
}

const op_def op_gemv_q4_0 = {
    .name = "gemv_q4_0",
    .doc = "y = W x, on Q4_0 weights",
    .variables =
        {
            [M] = {"m", "rows of W", OP_SIZE, 1, 4096},
            [K] = {"k", "columns of W", OP_SIZE, 32, 16384, 32},
        },
    .operands =
        {
            [W] = {"w", "18-byte blocks: an f16 d, then byte j holds weights j and j + 16 as d * (nibble - 8)", OP_IN,
                   "m", "k", "q4_0", .packed = true, .cut = OP_BY_ROWS},
            [X] = {"x", "the vector", OP_IN, .cols = "k"},
            [Y] = {"y", "the product", OP_OUT, .cols = "m", .cut = OP_BY_COLS},
        },
    .flops = "2 * m * k",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {RECIPES},
    .fixed = (const char *const[]){"m=1,k=32", "m=2,k=64", "m=67,k=96", "m=129,k=32", "m=255,k=1056", "m=64,k=256",
                                   "m=257,k=2080:grid,uniform,full_scale", "m=65,k=4096",
                                   "m=97,k=11008:grid,uniform,full_scale", "m=64,k=16384:grid,uniform,full_scale",
                                   "m=4097,k=160:grid", "m=65537,k=32:grid", NULL},
    .bench = (const char *const[]){"m=4096,k=4096", "m=11008,k=4096", "m=32000,k=4096", NULL},
    .cases = 200,
    .reference = gemv,
};

#define MATRIX_SIZE [M] = {"m", "rows of W", OP_SIZE, 1, 2048}, [K] = {"k", "columns of W", OP_SIZE, 1, 16384}
#define ANY_WEIGHTS MATRIX_SIZE, [TYPE] = {"type", "of the weights", OP_TYPE, .types = OP_WEIGHT_TYPES, .plain = "f32"}

const op_def op_gemv = {
    .name = "gemv",
    .doc = "y = W x, on weights of any format",
    .variables = {ANY_WEIGHTS},
    .operands =
        {
            [W] = {"w", "the weights", OP_IN, "m", "k", "type", .packed = true, .cut = OP_BY_ROWS},
            [X] = {"x", "the vector", OP_IN, .cols = "k"},
            [Y] = {"y", "the product", OP_OUT, .cols = "m", .cut = OP_BY_COLS},
        },
    .where = "k % type_block == 0",
    .flops = "2 * m * k",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {RECIPES},
    .fixed = (const char *const[]){"m=1,k=1", "m=67,k=172", "m=64,k=16384:grid,uniform,full_scale",
                                   "m=65,k=99,type=f16", "m=65,k=99,type=bf16:grid,tiny",
                                   "m=65,k=96,type=q4_0:grid,tiny", "m=65,k=96,type=q4_1:grid,tiny",
                                   "m=65,k=96,type=q5_0:grid,tiny", "m=65,k=96,type=q8_0:grid,tiny",
                                   "m=65,k=96,type=q8_f32:grid,uniform", "m=65,k=768,type=q4_k:grid,uniform",
                                   "m=65,k=768,type=q5_k:grid,uniform", "m=65,k=768,type=q6_k:grid,uniform", NULL},
    .bench = (const char *const[]){"m=4096,k=4096", "m=4096,k=4096,type=f16", "m=4096,k=4096,type=q4_k", NULL},
    .cases = 48,
    .reference = gemv,
};

const op_def op_gemm = {
    .name = "gemm",
    .doc = "y[t] = W x[t] for a batch of tokens, on weights of any format",
    .variables = {ANY_WEIGHTS, [N_TOKENS] = {"n_tokens", "rows of x and y", OP_SIZE, 1, 256}},
    .operands =
        {
            [W] = {"w", "the weights", OP_IN, "m", "k", "type", .packed = true, .cut = OP_BY_ROWS},
            [X] = {"x", "a vector for each token", OP_IN, "n_tokens", "k"},
            [Y] = {"y", "a product for each token", OP_OUT, "n_tokens", "m", .cut = OP_BY_COLS},
        },
    .where = "k % type_block == 0",
    .flops = "2 * m * k * n_tokens",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {RECIPES},
    .fixed =
        (const char *const[]){
            "m=1,k=1,n_tokens=1", "m=67,k=172,n_tokens=5", "m=17,k=16384,n_tokens=4:grid,uniform,full_scale",
            "m=129,k=64,n_tokens=131,type=f16:grid,uniform", "m=130,k=288,n_tokens=129,type=q4_0:grid,uniform",
            "m=33,k=768,n_tokens=9,type=q6_k:grid,uniform", "m=196,k=512,n_tokens=163,type=q4_0:grid",
            "m=19,k=11008,n_tokens=17,type=q4_0:grid", NULL},
    .bench = (const char *const[]){"m=4096,k=4096,n_tokens=64,type=q4_0", NULL},
    .reference = gemm,
};

/* clang-format off */
#define I8_WEIGHTS                                                                                                     \
    [W] = {"w", "the weights", OP_IN, "m", "k", "i8", .packed = true, .cut = OP_BY_ROWS},                              \
    [I8_SCALE] = {"scale", "multiplies a row of w", OP_IN, .cols = "m", .type = "f16", .cut = OP_BY_COLS}

#define I8_RECIPES                                                                                                     \
    {"ones", {{OP_DRAW_CONSTANT, 1}, {OP_DRAW_CONSTANT, 1}, {OP_DRAW_CONSTANT, 1}}, .step = op_unit_step,              \
     .simple = true},                                                                                                  \
    {"grid", {{OP_DRAW_SIGNED, 1, 8}, {OP_DRAW_SIGNED, 1, 2}}, .finish = fit_grid_i8, .step = op_unit_step},           \
    {"uniform", {{OP_DRAW_INTEGERS, -127, 127}}, .noise = true},                                                       \
    {"large", {{OP_DRAW_INTEGERS, -128, -100}, {OP_DRAW_UNIFORM, 4, 8}, {OP_DRAW_UNIFORM, 300, 1e4}}},                 \
    {"outliers", {{OP_DRAW_INTEGERS, -128, 127}, [I8_X] = {OP_DRAW_OUTLIERS, 1, 2e5}}},                                \
    {"tiny", {{OP_DRAW_INTEGERS, -128, 127}, {OP_DRAW_UNIFORM, -0x1p-14, 0x1p-14}}},                                   \
    {"octaves", {{OP_DRAW_INTEGERS, -128, 127}, {OP_DRAW_OCTAVES, -20, 8}, {OP_DRAW_OCTAVES, -30, 30}}}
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
    .fixed =
        (const char *const[]){"m=1,k=1", "m=67,k=173", "m=65,k=4096:grid,uniform", "m=33,k=16384:grid,large", NULL},
    .bench = (const char *const[]){"m=4096,k=4096", NULL},
    .reference = gemv_i8,
};

const op_def op_gemm_i8 = {
    .name = "gemm_i8",
    .doc = "y[t] = scale * (W x[t]) for a batch of tokens, on int8 weights with an f16 scale for each row",
    .variables = {MATRIX_SIZE, [I8_N_TOKENS] = {"n_tokens", "rows of x and y", OP_SIZE, 1, 256}},
    .operands =
        {
            I8_WEIGHTS,
            [I8_X] = {"x", "a vector for each token", OP_IN, "n_tokens", "k"},
            [I8_Y] = {"y", "a product for each token", OP_OUT, "n_tokens", "m", .cut = OP_BY_COLS},
        },
    .flops = "2 * m * k * n_tokens",
    .split = "m",
    .sites = {[SUM] = "sum"},
    .recipes = {I8_RECIPES},
    .fixed =
        (const char *const[]){"m=1,k=1,n_tokens=1", "m=67,k=173,n_tokens=5", "m=17,k=16384,n_tokens=4:grid,uniform",
                              "m=129,k=64,n_tokens=131:grid,uniform", NULL},
    .bench = (const char *const[]){"m=4096,k=4096,n_tokens=64", NULL},
    .reference = gemm_i8,
};
