#include "reference/moe_gemv.h"
#include "op/ops/matmul.h"
#include "op/ops/rows.h"
#include "op/types.h"

enum { M, K, N_EXPERTS, N_USED, N_TOKENS, TYPE, X_EACH, FIRST, PARTIAL, DISTINCT };
enum { W, IDS, X, Y };
enum { Q = X, D, Q8_Y };
enum { SUM };

static ref_moe_gemv_shape shape_of(const op_call *call)
{
    const op_shape *s = call->shape;
    return (ref_moe_gemv_shape){
        .m = op_size(s, M),
        .n_used = op_size(s, N_USED),
        .n_tokens = op_size(s, N_TOKENS),
        .first = op_size(s, FIRST),
        .x_each = op_size(s, X_EACH),
        .sums = call->site[SUM],
    };
}

static void moe_gemv(const op_call *call)
{
    ref_moe_gemv_shape shape = shape_of(call);
    ref_moe_gemv(call->arith, &shape, &call->packed[W], call->in[IDS], call->in[X], call->in[Y], call->out[Y]);
    op_allow_unscaled_sums(call, NULL);
}

static void moe_gemv_q8(const op_call *call)
{
    ref_moe_gemv_shape shape = shape_of(call);
    shape.d = call->in[D];
    ref_moe_gemv(call->arith, &shape, &call->packed[W], call->in[IDS], call->in[Q], call->in[Q8_Y], call->out[Q8_Y]);
}

/* Moves each id that a token already has to the next expert that it lacks. */
static void spread_ids(op_data *data, size_t token)
{
    const op_shape *s = &data->shape;
    size_t n_experts = op_size(s, N_EXPERTS), first = op_size(s, FIRST), n_used = op_size(s, N_USED);
    g_autofree bool *taken = g_new0(bool, n_experts);
    for (size_t slot = token * n_used; slot < (token + 1) * n_used; slot++) {
        size_t expert = (size_t)op_data_get(data, IDS, slot) - first;
        while (taken[expert])
            expert = (expert + 1) % n_experts;
        taken[expert] = true;
        op_data_set(data, IDS, slot, (double)(first + expert));
    }
}

/* One case in four sends all tokens to one expert, so that the others get none. In the rest, any slot may name the
 * expert of the slot before it again. */
static void draw_ids(op_data *data, rng *r)
{
    const op_shape *s = &data->shape;
    bool one_expert = rng_below(r, 4) == 0;
    double id = op_draw_id(r, op_size(s, FIRST), op_size(s, N_EXPERTS), false);
    for (size_t slot = 0; slot < op_size(s, N_TOKENS) * op_size(s, N_USED); slot++) {
        op_data_set(data, IDS, slot, id);
        if (!one_expert && rng_below(r, 8))
            id = op_draw_id(r, op_size(s, FIRST), op_size(s, N_EXPERTS), op_size(s, PARTIAL));
    }
    for (size_t token = 0; op_size(s, DISTINCT) && token < op_size(s, N_TOKENS); token++)
        spread_ids(data, token);
}

/* clang-format off */
#define VARIABLES(...)                                                                                                 \
    [M] = {"m", "rows of an expert", OP_SIZE, .low = 1, .high = 1024},                                                 \
    [K] = {"k", "columns of an expert", OP_SIZE, .high = 16384, __VA_ARGS__},                                          \
    [N_EXPERTS] = {"n_experts", "experts in w", OP_SIZE, .low = 1, .high = 64},                                        \
    [N_USED] = {"n_used", "experts for each token", OP_SIZE, .low = 1, .high = 8},                                     \
    [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 32},                                                    \
    [X_EACH] = FLAG("x_each", "1: there is an x for each token and slot"),                                             \
    [FIRST] = {"first", "the id of the first expert in w", OP_SIZE, .low = 0, .high = 256, .plain = "0"},              \
    [PARTIAL] = FLAG("partial", "1: an id outside w leaves its row of y as it was"),                                   \
    [DISTINCT] = FLAG("distinct", "1: no token has an expert twice, as after a top-k")
#define EXPERTS                                                                                                        \
    [W] = {"w", "[n_experts][m][k]", OP_IN, .rows = "n_experts * m", .cols = "k", .type = "type", .packed = true},     \
    [IDS] = {"ids", "each token's experts, which may repeat", OP_IN, .rows = "n_tokens", .cols = "n_used",             \
             .type = "i32"}
#define PRODUCTS {"y", "[n_tokens][n_used][m]", OP_IN_OUT, .rows = "n_tokens * n_used", .cols = "m", .reads = "partial"}
/* Groups of tokens that fill several tiles, or a part of one, or none. The oldest kernels lack one of these forms. */
#define GROUPS(shape) FORM("first=0,distinct=0", shape)
#define X_ROWS "x_each ? n_tokens * n_used : n_tokens"
#define WHERE "k % type_block == 0 && first + n_experts <= 0x7FFFFFFF && (!distinct || (n_used <= n_experts && !partial))"
/* clang-format on */

const op_def op_moe_gemv = {
    .name = "moe_gemv",
    .doc = "y[t][s] = W[ids[t][s]] x[t], on experts' weights of any format",
    .variables = {VARIABLES(.low = 1), [TYPE] = WEIGHT_TYPE("of the weights")},
    .operands = {EXPERTS, [X] = {"x", "the vectors", OP_IN, .rows = X_ROWS, .cols = "k"}, [Y] = PRODUCTS},
    .where = WHERE,
    .flops = "2 * m * k * n_used * n_tokens",
    .bytes = "min(n_experts, n_tokens * n_used) * m * (k / type_block * type_bytes) + "
             "n_tokens * (n_used * (4 + m * y_type_bytes) + (x_each ? n_used : 1) * k * x_type_bytes)",
    .sites = {[SUM] = "sum"},
    .tiles = "n_tokens",
    .recipes = {OP_MATMUL_RECIPES, OP_MATMUL_TILED, OP_MATMUL_EXTREMES},
    .finish = draw_ids,
    .fixed =
        SHAPES("m=1,k=1,n_experts=1,n_used=1,n_tokens=1", "m=35,k=67,n_experts=4,n_used=2,n_tokens=5",
               "m=9,k=96,n_experts=64,n_used=8,n_tokens=3,type=q4_0,x_each=1",
               "m=9,k=33,n_experts=3,n_used=4,n_tokens=9,first=5,partial=1:grid,uniform",
               "m=17,k=14336,n_experts=3,n_used=2,n_tokens=2,type=q4_k:grid,uniform",
               FORM("type=mxfp4", "m=9,k=96,n_experts=5,n_used=2,n_tokens=3:grid,extremes"),
               GROUPS("m=132,k=544,n_experts=3,n_used=2,n_tokens=131,distinct=1,type=q4_0:grid,uniform"),
               GROUPS("m=67,k=96,n_experts=40,n_used=4,n_tokens=37,x_each=1,type=q8_0:grid,uniform"),
               GROUPS("m=9,k=264,n_experts=5,n_used=3,n_tokens=129,x_each=1,first=7,partial=1,type=f16:grid,uniform"),
               GROUPS("m=17,k=512,n_experts=4,n_used=2,n_tokens=67,first=4,partial=1,type=q6_k:grid"),
               FORM("type=q5_1", "m=9,k=96,n_experts=3,n_used=2,n_tokens=5:grid"),
               FORM("type=q2_k", "m=9,k=768,n_experts=3,n_used=2,n_tokens=5:grid"),
               FORM("type=q3_k", "m=9,k=768,n_experts=3,n_used=2,n_tokens=5:grid"),
               FORM("type=iq4_nl", "m=9,k=96,n_experts=3,n_used=2,n_tokens=5:grid"),
               FORM("type=iq4_xs", "m=9,k=768,n_experts=3,n_used=2,n_tokens=5:grid"),
               FORM("type=fp8_f32", "m=9,k=384,n_experts=3,n_used=2,n_tokens=5:grid")),
    .real_sizes =
        SHAPES("m=5,k=28704,n_experts=3,n_used=2,n_tokens=2:grid", "m=3,k=32,n_experts=515,n_used=10,n_tokens=67:grid",
               "m=2,k=32,n_experts=3,n_used=2,n_tokens=32771:tiled", "m=65539,k=8,n_experts=2,n_used=1,n_tokens=2:grid",
               GROUPS("m=9,k=512,n_experts=3,n_used=2,n_tokens=7,type=q5_k:grid")),
    .largest = SHAPES("m=33,k=1024,n_experts=512,n_used=8,n_tokens=5,type=q4_0:grid"),
    .bench = SHAPES("m=1408,k=2048,n_experts=64,n_used=8,n_tokens=1,type=q4_0"),
    .reference = moe_gemv,
    .sweep = op_sweep_matmul,
};

const op_def op_moe_gemv_q8 = {
    .name = "moe_gemv_q8",
    .doc = "y[t][s] = W[ids[t][s]] (d q)[t], as gemv_q8 for each chosen expert",
    .variables = {VARIABLES(.low = 32, .step = 32), [TYPE] = OP_Q8_WEIGHT_TYPE},
    .operands =
        {
            EXPERTS,
            [Q] = {"q", "the vectors' quantised values", OP_IN, .rows = X_ROWS, .cols = "k", .type = "i8"},
            [D] = {"d", "a scale for each 32 of them", OP_IN, .rows = X_ROWS, .cols = "k / 32"},
            [Q8_Y] = PRODUCTS,
        },
    .where = WHERE,
    .flops = "2 * m * k * n_used * n_tokens",
    .bytes = "min(n_experts, n_tokens * n_used) * m * (k / type_block * type_bytes) + "
             "n_tokens * (n_used * (4 + m * y_type_bytes) + (x_each ? n_used : 1) * (k + k / 32 * d_type_bytes))",
    .tiles = "n_tokens",
    .recipes = {OP_Q8_RECIPES},
    .finish = draw_ids,
    .fixed = SHAPES("m=1,k=32,n_experts=1,n_used=1,n_tokens=1", "m=9,k=96,n_experts=64,n_used=8,n_tokens=3,x_each=1",
                    "m=9,k=64,n_experts=3,n_used=4,n_tokens=9,first=5,partial=1:grid,uniform",
                    "m=17,k=14336,n_experts=3,n_used=2,n_tokens=2,type=q4_k:grid,uniform"),
    .real_sizes = SHAPES("m=5,k=28704,n_experts=3,n_used=2,n_tokens=2:grid",
                         "m=1,k=32,n_experts=3,n_used=1,n_tokens=65539:tiled"),
    .largest = SHAPES("m=33,k=1024,n_experts=512,n_used=8,n_tokens=5:grid"),
    .bench = SHAPES("m=1408,k=2048,n_experts=64,n_used=8,n_tokens=1"),
    .cases = 4,
    .reference = moe_gemv_q8,
    .sweep = op_sweep_matmul,
    .sweep_takes = op_has_narrow_output,
};
