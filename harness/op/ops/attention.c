#include "op/ops/attention.h"

#include "op/ops/mask.h"
#include "op/ops/rows.h"

static double plain_scale(const op_shape *shape)
{
    return 1 / sqrt((double)op_size(shape, HEAD_DIM));
}

/* All keys weigh the same, and each has +-1 in just one place of each head of v. An output is then a sum over few keys,
 * so a single missing key shows. */
static void cast_votes(op_data *data, rng *r)
{
    size_t head_dim = op_size(&data->shape, V_HEAD_DIM);
    op_data view = op_cache_open(data);
    for (size_t head = 0; head < op_data_count(&view, V); head += head_dim) {
        size_t at = head + rng_below(r, head_dim);
        op_data_set(&view, V, at, rng_sign(r));
    }
    op_cache_close(data, &view, r);
}

/* Scores grow along the cache, so that an online softmax must rescale at every step. */
static void tilt_keys(op_data *data, rng *r)
{
    op_data view = op_cache_open(data);
    uint64_t n_kv = view.extent[K].rows;
    for (uint64_t key = 0; key < n_kv; key++)
        op_data_shift_row(&view, K, key, 4 * (double)key / (double)n_kv);
    op_cache_close(data, &view, r);
}

/* Each query is a large multiple of one key, whose score then stands far above the others'. */
static void aim_queries(op_data *data, rng *r)
{
    const op_shape *s = &data->shape;
    size_t n_heads = op_size(s, N_HEADS), head_dim = op_size(s, HEAD_DIM), n_kv = op_size(s, N_KV);
    size_t queries = op_size(s, N_TOKENS) * n_heads, group = n_heads / op_size(s, N_KV_HEADS);
    op_data view = op_cache_open(data);
    for (size_t query = 0; query < queries; query++) {
        size_t key = op_draw_diagonal(r, query, queries, n_kv);
        size_t at = key * data->extent[K].cols + query % n_heads / group * head_dim;
        for (size_t d = 0; d < head_dim; d++)
            op_data_set(data, Q, query * head_dim + d, 64 * op_data_get(&view, K, at + d));
    }
    op_cache_close(data, &view, r);
}

/* In turn, the sinks take a fair share, overflow exp() unless they count in the maximum, vanish, and leave the keys
 * a small share that is still a normal number. */
static void spread_sinks(op_data *data, rng *r)
{
    static const op_draw draws[] = {UNIFORM(2, 6), UNIFORM(100, 120), UNIFORM(-1e4, -100), UNIFORM(20, 40)};
    for (uint64_t head = 0; head < op_data_count(data, SINKS); head++)
        op_data_set(data, SINKS, head, op_draw_one(draws[head % G_N_ELEMENTS(draws)], r));
}

/* A third of the cache's rows are free slots: no token sees them, and they hold what is no number. Every token sees the
 * first key of each stretch as long as its window, since an empty row is another edge. */
static void spoil_hidden_keys(op_data *data, rng *r)
{
    uint64_t n_kv = op_size(&data->shape, N_KV), span = op_attention_span(&data->shape);
    for (uint64_t key = 0; data->bytes[MASK] && key < n_kv; key++) {
        uint64_t place = key % span;
        if (place > 1 && rng_below(r, 3))
            continue;
        for (uint64_t t = 0; t < data->extent[MASK].rows; t++)
            op_data_set(data, MASK, t * n_kv + key, place ? -INFINITY : 0);
        int operand = rng_below(r, 2) ? K : V;
        if (place)
            op_cache_spoil(data, operand, key, r);
    }
}

/* Slopes run from 1 down to 2^-9, as ALiBi's do. */
static void fill_tables(op_data *data, rng *r)
{
    op_fill_mask(data, r);
    if (op_size(&data->shape, ADDITIVE))
        op_add_to_mask(data, MASK, r);
    for (uint64_t head = 0; head < op_data_count(data, SLOPES); head++) {
        double slope = fabs(op_draw_one((op_draw)OCTAVES(-9, -1), r));
        op_data_set(data, SLOPES, head, op_needs_plain_scores(data) ? 0 : slope);
    }
    op_cache_page(data, r);
}

/* A cache in pages has two that are not in use. */
#define CACHE_ROWS "page_size ? (cdiv(n_kv, page_size) + 2) * page_size : n_kv"

/* Twice the count of keys that the tokens see, and of those that a window takes from all tokens up to key `end`. */
#define TWICE_SEEN "n_tokens * (causal ? 2 * n_kv - n_tokens + 1 : 2 * n_kv)"
#define TWICE_LOST(end) "max(" end " - window, 0) * (" end " - window + 1)"

/* The keys that some token sees. */
#define KEYS_READ "(window ? min(n_kv, window + n_tokens - 1) : n_kv)"

/* Of the newer formats, engines keep a cache only in these. */
enum { NEWER_CACHE_TYPES = 1 << REF_Q5_1 | 1 << REF_IQ4_NL };
#define CACHE_TYPES .types = OP_WEIGHT_TYPES | NEWER_CACHE_TYPES, .on_request = NEWER_CACHE_TYPES

const op_def op_attention = {
    .name = "attention",
    .doc = "attention with grouped heads, plainly causal: token t sees keys 0 to n_kv - n_tokens + t",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", "queries, which are the last tokens of the cache", OP_SIZE, .low = 1, .high = 64},
            [N_HEADS] = {"n_heads", "query heads", OP_SIZE, .low = 1, .high = 32},
            [N_KV_HEADS] = {"n_kv_heads", "head h uses KV head h / (n_heads / n_kv_heads)", OP_SIZE, .low = 1,
                            .high = 8},
            [HEAD_DIM] = {"head_dim", "values in a head", OP_SIZE, .low = 1, .high = 256},
            [N_KV] = {"n_kv", "keys in the cache", OP_SIZE, .low = 1, .high = 4096},
            [KV_TYPE] = {"kv_type", "of the cache", OP_TYPE, .types = OP_FLOAT_TYPES, .on_request = 1 << REF_BF16,
                         .plain = "f32"},
            [SCALE] = {"scale", "multiplies the scores; plainly 1 / sqrt(head_dim)", OP_REAL, .reals = {0.0625, 0.3},
                       .plain_real = plain_scale},
            [MASKED] = FLAG("masked", "1: there is a mask, on top of the causal one"),
            [CAUSAL] = {"causal", "0: a token sees every key that the mask does not hide", OP_CHOICE, .high = 1,
                        .plain = "1"},
            [ADDITIVE] = FLAG("additive", "1: the mask also holds finite values, which are added to the scaled scores"),
            [MAX_BIAS] = {"max_bias", "of ALiBi: each head multiplies the mask by its slope", OP_REAL,
                          .reals = {8, 2.5}, .plain = "0"},
            [SLOPED] = FLAG("sloped", "1: there are slopes, for ALiBi by distance"),
            [PAGE_SIZE] = {"page_size", "keys in a page of the cache, or 0 if it has no pages", OP_SIZE, .low = 0,
                           .high = 256, .plain = "0"},
            [K_TYPE] = {"k_type", "of k, where that may also be a block format", OP_TYPE, CACHE_TYPES,
                        .plain = "kv_type"},
            [V_TYPE] = {"v_type", "of v", OP_TYPE, CACHE_TYPES, .plain = "k_type"},
            [WINDOW] = {"window", "a token sees only this many keys, up to its own; 0 for no limit", OP_SIZE, .low = 0,
                        .high = 512, .plain = "0"},
            [SOFT_CAP] = {"soft_cap", "unless it is 0, a scaled score s becomes soft_cap tanh(s / soft_cap)", OP_REAL,
                          .reals = {50, 30, 2.5}, .plain = "0"},
            [WITH_SINKS] = FLAG("with_sinks", "1: there are sinks"),
            [V_HEAD_DIM] = {"v_head_dim", "values in a head of v and of out", OP_SIZE, .low = 1, .high = 256,
                            .plain = "head_dim"},
        },
    .operands =
        {
            [Q] = {"q", "[n_tokens][n_heads][head_dim]", OP_IN, .rows = "n_tokens", .cols = "n_heads * head_dim"},
            [K] = {"k", "[n_kv][n_kv_heads][head_dim]", OP_IN, .rows = CACHE_ROWS, .cols = "n_kv_heads * head_dim",
                   .type = "k_type"},
            [V] = {"v", "[n_kv][n_kv_heads][v_head_dim]", OP_IN, .rows = CACHE_ROWS, .cols = "n_kv_heads * v_head_dim",
                   .type = "v_type"},
            [OUT] = {"out", "[n_tokens][n_heads][v_head_dim]; zeros for a token that sees no key", OP_OUT,
                     .rows = "n_tokens", .cols = "n_heads * v_head_dim"},
            [MASK] = {"mask", "0, or minus infinity to hide a key from a token", OP_IN, .rows = "masked ? n_tokens : 0",
                      .cols = "n_kv"},
            [SLOPES] = {"slopes", "head h adds -slopes[h] |n_kv - n_tokens + t - j| to token t's score of key j", OP_IN,
                        .rows = "sloped", .cols = "n_heads"},
            [PAGES] = {"pages",
                       "key j is in row pages[j / page_size] * page_size + j % page_size; other rows are stale", OP_IN,
                       .rows = "page_size > 0", .cols = "cdiv(n_kv, max(page_size, 1))", .type = "i32"},
            [SINKS] = {"sinks", "head h's softmax has one more logit, sinks[h], which is not scaled and has no value",
                       OP_IN, .rows = "with_sinks", .cols = "n_heads"},
        },
    .where = "n_heads % n_kv_heads == 0 && (causal ? n_kv >= n_tokens : 1) && (masked || !additive) && "
             "max_bias >= 0 && head_dim % k_type_block == 0 && "
             "(v_head_dim == head_dim ? head_dim % v_type_block == 0 : v_head_dim % v_type_block == 0) && "
             "(causal || !window) && soft_cap >= 0",
    .flops = "n_heads * (head_dim + v_head_dim) * (" TWICE_SEEN
             " - (window ? " TWICE_LOST("n_kv") " - " TWICE_LOST("n_kv - n_tokens") " : 0))",
    .bytes =
        "n_tokens * n_heads * (head_dim * q_type_bytes + v_head_dim * out_type_bytes) + " KEYS_READ " * n_kv_heads * "
        "(head_dim / k_type_block * k_type_bytes + v_head_dim / v_type_block * v_type_bytes) + "
        "masked * n_tokens * (window ? min(n_kv, window) : n_kv) * mask_type_bytes + "
        "n_heads * (sloped * slopes_type_bytes + with_sinks * sinks_type_bytes) + "
        "(page_size ? 4 * cdiv(" KEYS_READ ", max(page_size, 1)) : 0)",
    .sites = {[SCORE] = "score", [WEIGHT] = "weight", [SUM] = "sum"},
    .tiles = "n_heads",
    .recipes =
        {
            {"ones", .draw = {[Q] = CONSTANT(1), [K] = CONSTANT(1), [V] = CONSTANT(1)}, .simple = true},
            {"census", .draw = {[Q] = CONSTANT(0), [V] = CONSTANT(0)}, .finish = cast_votes, .witness = true},
            {"uniform", .draw = {[Q] = UNIFORM(-4, 4), [SINKS] = UNIFORM(-2, 6)}},
            {"peaked", .draw = {[Q] = UNIFORM(-24, 24), [SINKS] = UNIFORM(0, 24)}},
            {"rising", .draw = {[Q] = UNIFORM(0, 2)}, .finish = tilt_keys},
            {"negative", .draw = {[Q] = UNIFORM(10, 11), [K] = UNIFORM(-14, -10), [SINKS] = UNIFORM(-3e4, -2e4)}},
            {"huge", .draw = {[Q] = UNIFORM(-400, 400), [K] = UNIFORM(-300, 300), [V] = OUTLIERS(1e3, 2e5)}},
            {"loud", .draw = {[V] = UNIFORM(1e4, 6e4)}},
            {"faint", .draw = {[V] = UNIFORM(-0x1p-13, 0x1p-13)}}, /* half of them are subnormal as f16 */
            {"hidden_values", .draw = {[Q] = UNIFORM(-4, 4)}, .finish = spoil_hidden_keys,
             .edge = OP_EDGE_HIDDEN_VALUES, .needs = "masked"},
            {"diagonal", .draw = {[K] = SIGNED(1, 1)}, .finish = aim_queries, .by_name = true},
            TILED(.draw = {[Q] = UNIFORM(-4, 4)}, .needs = "n_kv_heads == 1"),
            {"far_sinks", .draw = {[Q] = UNIFORM(-4, 4)}, .finish = spread_sinks, .by_name = true},
        },
    .edges =
        {
            [OP_EDGE_EMPTY_ROWS] = {"a token that sees no key gives zeros", .always_fails = true},
            [OP_EDGE_HIDDEN_VALUES] =
                {"a key that the mask hides from every token, and its value, may be infinite or NaN"},
        },
    .finish = fill_tables,
    .fixed = SHAPES(
        "n_tokens=1,n_heads=1,n_kv_heads=1,head_dim=1,n_kv=1", "n_tokens=1,n_heads=8,n_kv_heads=4,head_dim=8,n_kv=3",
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
        FORM("causal=0", "n_tokens=35,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=9:census,uniform"),
        FORM("causal=0", "n_tokens=5,n_heads=4,n_kv_heads=2,head_dim=64,n_kv=131,masked=1:census,peaked"),
        FORM("additive=1", "n_tokens=17,n_heads=4,n_kv_heads=2,head_dim=16,n_kv=19,masked=1,causal=0"),
        FORM("additive=1", "n_tokens=9,n_heads=2,n_kv_heads=1,head_dim=32,n_kv=515,masked=1:census,uniform"),
        FORM("additive=1,max_bias=8", "n_tokens=17,n_heads=12,n_kv_heads=4,head_dim=8,n_kv=19,masked=1:uniform,rising"),
        FORM("sloped=1", "n_tokens=5,n_heads=6,n_kv_heads=2,head_dim=16,n_kv=67:uniform,rising"),
        FORM("sloped=1,causal=0", "n_tokens=19,n_heads=4,n_kv_heads=4,head_dim=8,n_kv=11:uniform"),
        FORM("page_size=16", "n_tokens=3,n_heads=4,n_kv_heads=2,head_dim=32,n_kv=131:census,uniform,peaked"),
        FORM("page_size=16", "n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=32,n_kv=64:census,uniform"),
        FORM("k_type=q8_0", "n_tokens=3,n_heads=4,n_kv_heads=2,head_dim=64,n_kv=67:census,uniform,rising"),
        FORM("k_type=q4_0", "n_tokens=3,n_heads=3,n_kv_heads=3,head_dim=96,n_kv=67:census,uniform,faint"),
        FORM("k_type=q8_0,v_type=f16", "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=32,n_kv=19:uniform"),
        FORM("k_type=q5_0,v_type=q4_1", "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=64,n_kv=19:uniform"),
        FORM("k_type=f16,v_type=f32", "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=19:rising"),
        FORM("page_size=4", "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=29,n_kv=19:uniform"),
        FORM("additive=1,max_bias=1", "n_tokens=9,n_heads=1,n_kv_heads=1,head_dim=8,n_kv=19,masked=1:uniform"),
        FORM("additive=1,max_bias=8", "n_tokens=9,n_heads=4,n_kv_heads=1,head_dim=8,n_kv=19,masked=1:uniform"),
        FORM("window=5", "n_tokens=19,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=21:census,uniform"),
        FORM("window=1", "n_tokens=3,n_heads=2,n_kv_heads=2,head_dim=8,n_kv=7:uniform"),
        FORM("window=131", "n_tokens=3,n_heads=2,n_kv_heads=1,head_dim=32,n_kv=301,kv_type=f16:census,rising"),
        FORM("window=9,page_size=4,pages_offset=3,k_offset=5,k_stride=23,v_offset=7,v_stride=27",
             "n_tokens=5,n_heads=2,n_kv_heads=1,head_dim=20,n_kv=37,masked=1:uniform"),
        FORM("soft_cap=50", "n_tokens=5,n_heads=2,n_kv_heads=1,head_dim=32,n_kv=19:peaked,huge"),
        FORM("soft_cap=2.5,additive=1", "n_tokens=9,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=19,masked=1:uniform"),
        FORM("with_sinks=1", "n_tokens=5,n_heads=8,n_kv_heads=2,head_dim=16,n_kv=7:census,far_sinks,negative"),
        FORM("with_sinks=1", "n_tokens=2,n_heads=4,n_kv_heads=2,head_dim=64,n_kv=261:census,uniform"),
        FORM("with_sinks=1", "n_tokens=17,n_heads=2,n_kv_heads=1,head_dim=8,n_kv=19,masked=1:uniform"),
        FORM("v_head_dim=128", "n_tokens=2,n_heads=4,n_kv_heads=2,head_dim=192,n_kv=19:census,uniform"),
        FORM("v_head_dim=23", "n_tokens=3,n_heads=4,n_kv_heads=2,head_dim=10,n_kv=19:uniform"),
        FORM("v_head_dim=512,v_offset=64,v_stride=576",
             "n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=576,n_kv=19,kv_type=f16:uniform"),
        FORM("v_head_dim=517", "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=8,n_kv=5:uniform"),
        FORM("v_head_dim=32,k_type=q8_0,v_type=q5_0", "n_tokens=2,n_heads=4,n_kv_heads=2,head_dim=64,n_kv=19:uniform"),
        FORM("k_type=q5_1,v_type=iq4_nl", "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=64,n_kv=19:uniform"),
        FORM("window=9,soft_cap=30,with_sinks=1,v_head_dim=11,sloped=1,sinks_offset=5,slopes_offset=3,q_offset=3,"
             "q_stride=45,k_offset=5,k_stride=23,v_offset=7,v_stride=27,out_offset=1,out_stride=49,mask_offset=2,"
             "mask_stride=41",
             "n_tokens=9,n_heads=4,n_kv_heads=2,head_dim=10,n_kv=37,masked=1:uniform"),
        FORM("k_type=q4_k,v_type=q5_k", "n_tokens=1,n_heads=2,n_kv_heads=2,head_dim=256,n_kv=3:uniform"),
        FORM("k_type=q6_k,v_type=bf16", "n_tokens=1,n_heads=2,n_kv_heads=2,head_dim=256,n_kv=3:uniform"),
        FORM("k_type=q8_0,v_type=q8_f32", "n_tokens=1,n_heads=2,n_kv_heads=2,head_dim=32,n_kv=3:uniform")),
    .real_sizes =
        SHAPES("n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=32771:census,peaked",
               "n_tokens=2,n_heads=48,n_kv_heads=2,head_dim=32,n_kv=19:uniform",
               "n_tokens=1,n_heads=128,n_kv_heads=128,head_dim=8,n_kv=5:uniform",
               "n_tokens=515,n_heads=1,n_kv_heads=1,head_dim=16,n_kv=517:census",
               "n_tokens=1,n_heads=65539,n_kv_heads=1,head_dim=4,n_kv=2:tiled",
               "n_tokens=1,n_heads=259,n_kv_heads=1,head_dim=32,n_kv=259:diagonal",
               "n_tokens=1,n_heads=8,n_kv_heads=1,head_dim=80,n_kv=773:diagonal",
               FORM("causal=0", "n_tokens=1500,n_heads=1,n_kv_heads=1,head_dim=16,n_kv=77:census"),
               FORM("page_size=16", "n_tokens=1,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=32771:census"),
               FORM("window=4096", "n_tokens=2,n_heads=2,n_kv_heads=1,head_dim=16,n_kv=8209:census"),
               FORM("window=128,with_sinks=1", "n_tokens=2,n_heads=64,n_kv_heads=8,head_dim=64,n_kv=133:uniform"),
               FORM("v_head_dim=512", "n_tokens=1,n_heads=128,n_kv_heads=1,head_dim=576,n_kv=19:uniform")),
    .largest = SHAPES("n_tokens=1,n_heads=8,n_kv_heads=8,head_dim=128,n_kv=16411,kv_type=f16:census"),
    .bench = SHAPES("n_tokens=1,n_heads=32,n_kv_heads=8,head_dim=128,n_kv=4096,kv_type=f16",
                    "n_tokens=1,n_heads=32,n_kv_heads=32,head_dim=128,n_kv=16384,kv_type=f16"),
    .cases = 200,
    .reference = op_attention_reference,
    .sweep = op_sweep_attention,
    .sweep_takes = op_attention_has_sweep,
    .length = "n_kv",
};
