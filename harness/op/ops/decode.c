/* A token's products on Q4_0 weights and int8 activations, each fused with the ops before and after it. */
#include "reference/decode.h"

#include "op/ops/notation.h"
#include "op/ops/rope.h"
#include "reference/convert.h"
#include "reference/elementwise.h"

enum { K, EPS, M, NORMED, ACCUMULATE };
enum { N_HEADS = EPS + 1, N_KV_HEADS, HEAD_DIM, POS, HALF_SPLIT, BASE, SCALED, KV_TYPE };
enum { X, NORM, W, Y };
enum { GATE = W, UP, HIDDEN };
enum { WQ = W, WK, WV, TABLE, Q, KEYS, VALUES, FACTORS };

static ref_value *product(const op_call *call, int w)
{
    ref_decode_input input = {
        .n = op_size(call->shape, K), .x = call->in[X], .norm = call->in[NORM], .eps = op_real(call->shape, EPS)};
    ref_value *y = g_new(ref_value, call->packed[w].rows);
    ref_decode_product(call->arith, &call->packed[w], &input, y);
    return y;
}

static void decode_gemv(const op_call *call)
{
    g_autofree ref_value *y = product(call, W);
    for (size_t r = 0; r < op_size(call->shape, M); r++) {
        ref_value prior = call->in[Y] ? call->in[Y][r] : ref_exact(0);
        call->out[Y][r] = ref_plus(call->arith, prior, y[r]);
        call->out[Y][r].scale = fabs(prior.value) + y[r].scale;
    }
}

static void decode_swiglu(const op_call *call)
{
    g_autofree ref_value *gate = product(call, GATE);
    g_autofree ref_value *up = product(call, UP);
    for (size_t r = 0; r < op_size(call->shape, M); r++)
        call->out[HIDDEN][r] = ref_silu_mul(call->arith, gate[r], up[r]);
}

static void decode_qkv(const op_call *call)
{
    ref_rope_shape of_q = op_rope_shape(call->shape), of_k = of_q;
    of_k.n_heads = op_size(call->shape, N_KV_HEADS);
    size_t width = call->packed[WK].rows;
    g_autofree ref_value *q = product(call, WQ);
    g_autofree ref_value *k = product(call, WK);
    g_autofree ref_value *v = product(call, WV);
    g_autofree ref_value *turned = g_new(ref_value, width);
    ref_rope(call->arith, &of_q, q, call->in[TABLE], call->in[FACTORS], call->out[Q]);
    ref_rope(call->arith, &of_k, k, call->in[TABLE], call->in[FACTORS], turned);
    ref_cache_store(1, width, of_k.pos, turned, call->in[KEYS], call->out[KEYS]);
    ref_cache_store(1, width, of_k.pos, v, call->in[VALUES], call->out[VALUES]);
}

/* Values of one magnitude quantise exactly. This zeroes most of x, though never its ends, so that the bound stays near
 * an eighth of one term, in the products and in the norm's sum. */
static void sparsify(op_data *data, rng *r)
{
    size_t k = op_size(&data->shape, K), terms = k / REF_Q8_BLOCK + 16;
    double share = 0x1p16 / ((double)k * (double)terms);
    for (size_t i = 1; i < k - 1; i++)
        if (rng_unit(r) >= share)
            op_data_set(data, X, i, 0);
}

/* No value lies near a rounding boundary, where one step either way would drown the noise of the sums. */
static void avoid_halves(op_data *data, rng *r)
{
    for (size_t first = 0; first < op_size(&data->shape, K); first += REF_Q8_BLOCK) {
        double d = (1 + rng_unit(r)) / 256;
        size_t largest = first + rng_below(r, REF_Q8_BLOCK);
        for (size_t i = first; i < first + REF_Q8_BLOCK; i++) {
            double whole = (double)rng_between(r, -126, 126);
            op_data_set(data, X, i, d * (i == largest ? 127 : whole + 0.45 * op_data_get(data, X, i)));
        }
    }
}

/* clang-format off */
#define INPUT_VARIABLES                                                                                                \
    [K] = {"k", "values in x", OP_SIZE, .low = 32, .high = 16384, .step = 32},                                         \
    [EPS] = {"eps", "of the norm", OP_REAL, .reals = {1e-6, 0.25}, .plain = "1e-5"}
#define INPUT_OPERANDS(norm_rows)                                                                                      \
    [X] = {"x", "the activations", OP_IN, .cols = "k"},                                                                \
    [NORM] = {"norm", "an RMS norm's weights", OP_IN, .rows = (norm_rows), .cols = "k"}
#define WEIGHTS(name, height, how)                                                                                     \
    {name, "as for gemv_q4_0", OP_IN, .rows = (height), .cols = "k", .type = "q4_0", .packed = true, .cut = (how)}

/* Draws the three operands from W on alike: an op has up to three matrices. */
#define FROM_W(...) [W] = __VA_ARGS__, [W + 1] = __VA_ARGS__, [W + 2] = __VA_ARGS__
#define RECIPES                                                                                                        \
    {"ones", .draw = {[X] = CONSTANT(1), [NORM] = CONSTANT(1), FROM_W(CONSTANT(1))}, .simple = true},                  \
    {"sparse", .draw = {[X] = SIGNED(3, 3), [NORM] = SIGNED(1, 1), FROM_W(SIGNED(1, 8))}, .finish = sparsify,          \
     .witness = true},                                                                                                 \
    {"uniform"},                                                                                                       \
    {"large", .draw = {[X] = UNIFORM(300, 1e4), FROM_W(UNIFORM(4, 8))}},                                               \
    {"outliers", .draw = {[X] = OUTLIERS(1, 2e5)}},                                                                    \
    {"tiny", .draw = {[X] = UNIFORM(-0x1p-8, 0x1p-8), FROM_W(UNIFORM(-0x1p-12, 0x1p-12))}},                            \
    {"octaves", .draw = {[X] = OCTAVES(-30, 30), FROM_W(OCTAVES(-20, 4))}}
/* clang-format on */

const op_def op_decode_gemv = {
    .name = "decode_gemv",
    .doc = "y (+)= W q8(x), where x may first be normed and q8 is quantize_q8",
    .variables =
        {
            INPUT_VARIABLES,
            [M] = {"m", "rows of W", OP_SIZE, .low = 1, .high = 4096},
            [NORMED] = FLAG("normed", "1: x goes through an RMS norm"),
            [ACCUMULATE] = FLAG("accumulate", "1: add to what y holds"),
        },
    .operands =
        {
            INPUT_OPERANDS("normed"),
            [W] = WEIGHTS("w", "m", OP_BY_ROWS),
            [Y] = {"y", "the product", OP_IN_OUT, .cols = "m", .reads = "accumulate", .cut = OP_BY_COLS},
        },
    .where = "eps >= 0",
    .flops = "2 * m * k",
    .split = "m",
    .recipes = {RECIPES, {"lattice", .draw = {[NORM] = SIGNED(1, 1)}, .finish = avoid_halves, .noise = true}},
    .fixed = SHAPES("k=64,m=1", "k=576,m=67,normed=1,accumulate=1", "k=4096,m=65,normed=1",
                    "k=11008,m=66,accumulate=1:sparse,lattice", "k=16384,m=5,normed=1:sparse,large",
                    "k=256,m=17001,accumulate=1:sparse"),
    .bench = SHAPES("k=4096,m=4096,accumulate=1", "k=11008,m=4096,accumulate=1", "k=4096,m=32000"),
    .cases = 12,
    .fused = true,
    .reference = decode_gemv,
};

const op_def op_decode_swiglu = {
    .name = "decode_swiglu",
    .doc = "y = silu(gate h) * (up h), where h = q8(rms_norm(x))",
    .variables = {INPUT_VARIABLES, [M] = {"m", "rows of each matrix", OP_SIZE, .low = 1, .high = 4096}},
    .operands =
        {
            INPUT_OPERANDS(NULL),
            [GATE] = WEIGHTS("gate", "m", OP_BY_ROWS),
            [UP] = WEIGHTS("up", "m", OP_BY_ROWS),
            [HIDDEN] = {"y", "the hidden row", OP_OUT, .cols = "m", .cut = OP_BY_COLS},
        },
    .where = "eps >= 0",
    .flops = "4 * m * k",
    .split = "m",
    .recipes = {RECIPES},
    .fixed = SHAPES("k=64,m=1", "k=576,m=67", "k=4096,m=33:sparse,uniform", "k=16384,m=9:sparse,large",
                    "k=256,m=8501:sparse"),
    .bench = SHAPES("k=4096,m=11008"),
    .cases = 12,
    .fused = true,
    .reference = decode_swiglu,
};

const op_def op_decode_qkv = {
    .name = "decode_qkv",
    .doc = "q = rope(wq h), keys[pos] = rope(wk h) and values[pos] = wv h, where h = q8(rms_norm(x))",
    .variables =
        {
            INPUT_VARIABLES,
            [N_HEADS] = {"n_heads", "query heads", OP_SIZE, .low = 1, .high = 32},
            [N_KV_HEADS] = {"n_kv_heads", "heads of the cache", OP_SIZE, .low = 1, .high = 8},
            [HEAD_DIM] = {"head_dim", "values in a head, all of which turn", OP_SIZE, .low = 2, .high = 256, .step = 2},
            [POS] = {"pos", "the token's position", OP_SIZE, .low = 0, .high = 255},
            [HALF_SPLIT] = FLAG("half_split", "as for rope"),
            [BASE] = {"base", "as for rope", OP_REAL, .reals = {5e5, 100}, .plain = "10000"},
            [SCALED] = FLAG("scaled", "as for rope"),
            [KV_TYPE] = {"kv_type", "of the cache", OP_TYPE, .types = 1 << REF_F32 | 1 << REF_F16, .plain = "f32"},
        },
    .operands =
        {
            INPUT_OPERANDS(NULL),
            [WQ] = WEIGHTS("wq", "n_heads * head_dim", OP_WHOLE),
            [WK] = WEIGHTS("wk", "n_kv_heads * head_dim", OP_WHOLE),
            [WV] = WEIGHTS("wv", "n_kv_heads * head_dim", OP_WHOLE),
            [TABLE] = {"table", "[head_dim / 2][cos, sin] at pos", OP_IN, .cols = "head_dim"},
            [Q] = {"q", "the turned queries", OP_OUT, .cols = "n_heads * head_dim"},
            [KEYS] = {"keys", "the rows before pos stay as they are", OP_IN_OUT, .rows = "pos + 1",
                      .cols = "n_kv_heads * head_dim", .type = "kv_type"},
            [VALUES] = {"values", "as keys", OP_IN_OUT, .rows = "pos + 1", .cols = "n_kv_heads * head_dim",
                        .type = "kv_type"},
            [FACTORS] = {"factors", "as for rope", OP_IN, .rows = "scaled", .cols = "head_dim / 2",
                         .dispensable = true},
        },
    .where = "eps >= 0 && base >= 1",
    .flops = "2 * (n_heads + 2 * n_kv_heads) * head_dim * k",
    .bytes = "(n_heads + 2 * n_kv_heads) * head_dim * (k / 32 * 18) + 8 * k + "
             "head_dim * (4 + 4 * n_heads + 2 * n_kv_heads * kv_type_bytes)",
    .recipes = {RECIPES},
    .finish = op_fill_angles,
    .fixed = SHAPES("k=64,n_heads=1,n_kv_heads=1,head_dim=2,pos=0",
                    "k=576,n_heads=3,n_kv_heads=1,head_dim=10,pos=3,half_split=1,kv_type=f16",
                    "k=4096,n_heads=2,n_kv_heads=2,head_dim=16,pos=1,kv_type=f16:sparse,uniform",
                    "k=8192,n_heads=1,n_kv_heads=1,head_dim=6,pos=4099,base=5e5,scaled=1:sparse",
                    "k=256,n_heads=96,n_kv_heads=19,head_dim=128,pos=1,half_split=1:sparse"),
    .bench = SHAPES("k=4096,n_heads=32,n_kv_heads=32,head_dim=128,pos=1,kv_type=f16"),
    .cases = 12,
    .fused = true,
    .reference = decode_qkv,
};
