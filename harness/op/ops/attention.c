#include "reference/attention.h"
#include "op/ops/mask.h"

enum { N_TOKENS, N_HEADS, N_KV_HEADS, HEAD_DIM, N_KV, KV_TYPE, SCALE, MASKED };
enum { Q, K, V, OUT, MASK };
enum { SCORE, WEIGHT, SUM };

static void attention(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_attention_shape shape = {
        .n_tokens = op_size(s, N_TOKENS),
        .n_heads = op_size(s, N_HEADS),
        .n_kv_heads = op_size(s, N_KV_HEADS),
        .head_dim = op_size(s, HEAD_DIM),
        .n_kv = op_size(s, N_KV),
        .score = call->site[SCORE],
        .softmax = {op_real(s, SCALE), call->site[WEIGHT], call->site[SUM]},
    };
    ref_attention(call->arith, &shape, call->in[Q], call->in[K], call->in[V], call->in[MASK], call->out[OUT]);
}

static double plain_scale(const op_shape *shape)
{
    return 1 / sqrt((double)op_size(shape, HEAD_DIM));
}

static void fill_mask(op_data *data, rng *r)
{
    op_fill_mask(data, MASK, r);
}

/* With equal weights, each key votes for one value of its head, so an output counts few keys and misses none. */
static void cast_votes(op_data *data, rng *r)
{
    size_t head_dim = op_size(&data->shape, HEAD_DIM);
    for (size_t head = 0; head < data->extent[V].rows * data->extent[V].cols; head += head_dim) {
        size_t at = head + rng_below(r, head_dim);
        op_data_set(data, V, at, rng_sign(r));
    }
}

/* Scores grow along the cache, so that an online softmax must rescale at every step. */
static void tilt_keys(op_data *data, rng *r G_GNUC_UNUSED)
{
    const op_extent *k = &data->extent[K];
    for (uint64_t key = 0; key < k->rows; key++)
        for (uint64_t i = key * k->cols; i < (key + 1) * k->cols; i++)
            op_data_set(data, K, i, op_data_get(data, K, i) + 4 * (double)key / (double)k->rows);
}

const op_def op_attention = {
    .name = "attention",
    .doc = "causal attention with grouped heads: token t sees keys 0 to n_kv - n_tokens + t",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", "queries, which are the last tokens of the cache", OP_SIZE, 1, 64},
            [N_HEADS] = {"n_heads", "query heads", OP_SIZE, 1, 32},
            [N_KV_HEADS] = {"n_kv_heads", "head h uses KV head h / (n_heads / n_kv_heads)", OP_SIZE, 1, 8},
            [HEAD_DIM] = {"head_dim", "values in a head", OP_SIZE, 1, 256},
            [N_KV] = {"n_kv", "keys in the cache", OP_SIZE, 1, 4096},
            [KV_TYPE] = {"kv_type", "of the cache", OP_TYPE, .types = 1 << REF_F32 | 1 << REF_F16, .plain = "f32"},
            [SCALE] = {"scale", "multiplies the scores; plainly 1 / sqrt(head_dim)", OP_REAL, .reals = {0.0625, 0.3},
                       .plain_real = plain_scale},
            [MASKED] = {"masked", "1: there is a mask, on top of the causal one", OP_CHOICE, 0, 1, .plain = "0"},
        },
    .operands =
        {
            [Q] = {"q", "[n_tokens][n_heads][head_dim]", OP_IN, "n_tokens", "n_heads * head_dim"},
            [K] = {"k", "[n_kv][n_kv_heads][head_dim]", OP_IN, "n_kv", "n_kv_heads * head_dim", "kv_type"},
            [V] = {"v", "as k", OP_IN, "n_kv", "n_kv_heads * head_dim", "kv_type"},
            [OUT] = {"out", "as q; zeros for a token that sees no key", OP_OUT, "n_tokens", "n_heads * head_dim"},
            [MASK] = {"mask", "0, or minus infinity to hide a key from a token", OP_IN, "masked ? n_tokens : 0",
                      "n_kv"},
        },
    .where = "n_heads % n_kv_heads == 0 && n_kv >= n_tokens",
    .flops = "2 * n_heads * head_dim * n_tokens * (2 * n_kv - n_tokens + 1)",
    .sites = {[SCORE] = "score", [WEIGHT] = "weight", [SUM] = "sum"},
    .recipes =
        {
            {"ones", {{OP_DRAW_CONSTANT, 1}, {OP_DRAW_CONSTANT, 1}, {OP_DRAW_CONSTANT, 1}}, .simple = true},
            {"census",
             {[Q] = {OP_DRAW_CONSTANT, 0}, [V] = {OP_DRAW_CONSTANT, 0}},
             .finish = cast_votes,
             .witness = true},
            {"uniform", {[Q] = {OP_DRAW_UNIFORM, -4, 4}}},
            {"peaked", {[Q] = {OP_DRAW_UNIFORM, -24, 24}}},
            {"rising", {[Q] = {OP_DRAW_UNIFORM, 0, 2}}, .finish = tilt_keys},
            {"negative", {[Q] = {OP_DRAW_UNIFORM, 10, 11}, [K] = {OP_DRAW_UNIFORM, -14, -10}}},
            {"huge", {{OP_DRAW_UNIFORM, -400, 400}, {OP_DRAW_UNIFORM, -300, 300}, {OP_DRAW_OUTLIERS, 1e3, 2e5}}},
            {"loud", {[V] = {OP_DRAW_UNIFORM, 1e4, 6e4}}},
            {"faint", {[V] = {OP_DRAW_UNIFORM, -0x1p-13, 0x1p-13}}}, /* half of them are subnormal as f16 */
        },
    .finish = fill_mask,
    .fixed = (const char *const[]){"n_tokens=1,n_heads=1,n_kv_heads=1,head_dim=1,n_kv=1",
                                   "n_tokens=1,n_heads=8,n_kv_heads=4,head_dim=8,n_kv=3",
                                   "n_tokens=5,n_heads=6,n_kv_heads=2,head_dim=20,n_kv=67",
                                   "n_tokens=33,n_heads=2,n_kv_heads=2,head_dim=64,n_kv=33",
                                   "n_tokens=1,n_heads=8,n_kv_heads=1,head_dim=128,n_kv=257,kv_type=f16",
                                   "n_tokens=9,n_heads=4,n_kv_heads=2,head_dim=16,n_kv=131,masked=1",
                                   "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=256,n_kv=65:census,uniform",
                                   "n_tokens=1,n_heads=1,n_kv_heads=1,head_dim=512,n_kv=3:uniform",
                                   "n_tokens=131,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=150,kv_type=f16:census,peaked",
                                   "n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=8,n_kv=2053:census,peaked,rising",
                                   "n_tokens=2,n_heads=4,n_kv_heads=2,head_dim=64,n_kv=4099:census,peaked",
                                   "n_tokens=67,n_heads=2,n_kv_heads=1,head_dim=128,n_kv=197,kv_type=f16:census,rising",
                                   NULL},
    .bench = (const char *const[]){"n_tokens=1,n_heads=32,n_kv_heads=8,head_dim=128,n_kv=4096,kv_type=f16",
                                   "n_tokens=1,n_heads=32,n_kv_heads=32,head_dim=128,n_kv=16384,kv_type=f16", NULL},
    .cases = 200,
    .reference = attention,
    .length = "n_kv",
};
