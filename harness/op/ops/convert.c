#include "reference/convert.h"

#include <string.h>

#include "op/ops/edges.h"
#include "op/ops/rows.h"

enum { FROM = COLS + 1, TO };
enum { N_TOKENS, WIDTH, POS, TYPE };
enum { Y_ROWS = COLS + 1, STORED_TYPE, WIDE };
enum { X, Y, INDICES };

static void convert(const op_call *call)
{
    ref_convert(op_count_values(call->shape), call->in[X], call->out[Y]);
}

static void cache_store(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_cache_store(op_size(s, N_TOKENS), op_size(s, WIDTH), op_size(s, POS), call->in[X], call->in[Y], call->out[Y]);
}

static void set_rows(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_set_rows_shape shape = {.rows = op_size(s, ROWS),
                                .cols = op_size(s, COLS),
                                .y_rows = op_size(s, Y_ROWS),
                                .index_words = 1 + op_size(s, WIDE)};
    ref_set_rows(&shape, call->in[X], call->in[INDICES], call->in[Y], call->out[Y]);
}

/* Distinct rows in no order, often with the first and the last among them. The high word of a wide index is 0. */
static void draw_indices(op_data *data, rng *r)
{
    uint64_t left = data->extent[Y].rows, words = 1 + op_size(&data->shape, WIDE);
    g_autofree uint32_t *free_rows = g_new(uint32_t, left);
    for (uint64_t row = 0; row < left; row++)
        free_rows[row] = (uint32_t)row;
    for (uint64_t i = 0; i < op_data_count(data, INDICES); i++)
        op_data_set(data, INDICES, i, 0);
    for (uint64_t i = 0; left > 0 && i < data->extent[X].rows; i++) {
        uint64_t taken = i < 2 ? op_draw_place(r, left) : rng_below(r, left);
        op_data_set(data, INDICES, i * words, free_rows[taken]);
        left--;
        free_rows[taken] = free_rows[left];
    }
}

/* Values just under a power of two, where rounding up carries into the exponent. */
static void crowd_powers(op_data *data, rng *r)
{
    for (uint64_t i = 0; i < op_data_count(data, X); i++) {
        double power = (double)(1 << rng_below(r, 30)) * 0x1p-14;
        double gap = 1 / (double)(1 << rng_between(r, 7, 24));
        op_data_set(data, X, i, rng_sign(r) * power * (1 - gap));
    }
}

/* Draws values of every magnitude that both types can hold. */
static void stretch(op_data *data, rng *r)
{
    bool narrow = data->extent[X].type == REF_F16 || data->extent[Y].type == REF_F16;
    op_draw draw = OCTAVES(narrow ? -26 : -60, narrow ? 14 : 59);
    op_data_fill(data, X, draw, r);
}

/* A quarter of the values are NaN or infinite. Rounding by an addition of bits turns the NaN whose bits are all set
 * into 0, and those with only low bits into infinity. */
static void plant_nans(op_data *data, rng *r)
{
    uint64_t size = ref_bytes(data->extent[X].type, 1);
    for (uint64_t i = 0; i < op_data_count(data, X); i += 1 + rng_below(r, 7)) {
        uint64_t kind = rng_below(r, 4);
        op_store_special(data, X, i, kind > 0, r);
        if (kind == 1)
            memset(data->bytes[X] + i * size, 0xFF, size);
    }
}

/* clang-format off */
#define EDGES {[OP_EDGE_NAN] = {"every NaN stays a NaN, and an infinity stays as it is"}}
#define RECIPES                                                                                                        \
    {"ones", .draw = {[X] = CONSTANT(1)}, .simple = true},                                                             \
    {"uniform"},                                                                                                       \
    {"large", .draw = {[X] = UNIFORM(-65000, 65000)}},                                                                 \
    {"carries", .finish = crowd_powers},                                                                               \
    {"octaves", .finish = stretch},                                                                                    \
    {"nan", .finish = plant_nans, .edge = OP_EDGE_NAN}
/* clang-format on */

const op_def op_cache_store = {
    .name = "cache_store",
    .doc = "cache[pos + t] = x[t], in the cache's type",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 64},
            [WIDTH] = {"width", "values for each token", OP_SIZE, .low = 1, .high = 4096},
            [POS] = {"pos", "the first token's row", OP_SIZE, .low = 0, .high = 4096},
            [TYPE] = {"type", "of the cache", OP_TYPE, .types = OP_FLOAT_TYPES, .on_request = 1 << REF_BF16,
                      .plain = "f32"},
        },
    .operands =
        {
            [X] = {"x", "keys or values", OP_IN, .rows = "n_tokens", .cols = "width"},
            [Y] = {"cache", "the rows before pos stay as they are", OP_IN_OUT, .rows = "pos + n_tokens",
                   .cols = "width", .type = "type"},
        },
    .flops = "0",
    .bytes = "n_tokens * width * (x_type_bytes + type_bytes)",
    .tiles = "width",
    .recipes = {RECIPES, TILED()},
    .edges = EDGES,
    .fixed = SHAPES("n_tokens=1,width=1,pos=0", "n_tokens=3,width=67,pos=5", "n_tokens=1,width=1,pos=1,type=f16",
                    "n_tokens=5,width=67,pos=3,type=f16", "n_tokens=2,width=4096,pos=2,type=f16:uniform",
                    "n_tokens=2,width=1,pos=65537:uniform"),
    .real_sizes = SHAPES("n_tokens=515,width=128,pos=3:uniform", "n_tokens=65539,width=2,pos=1,type=f16:uniform",
                         "n_tokens=2,width=28676,pos=1:uniform"),
    .largest = SHAPES("n_tokens=2,width=516,pos=32771,type=f16:tiled"),
    .bench = SHAPES("n_tokens=1,width=1024,pos=0,type=f16", "n_tokens=2048,width=4096,pos=0,type=f16"),
    .reference = cache_store,
};

const op_def op_convert = {
    .name = "convert",
    .doc = "y = x, in another type",
    .variables =
        {
            OP_ROWS_AND_COLS(16384),
            [FROM] = {"from", "the type of x", OP_TYPE, .types = OP_FLOAT_TYPES},
            [TO] = {"to", "the type of y", OP_TYPE, .types = OP_FLOAT_TYPES},
        },
    .operands =
        {
            [X] = OP_MATRIX("x", "the values", OP_IN, .type = "from"),
            [Y] = OP_MATRIX("y", "the same, rounded either way", OP_OUT, .type = "to"),
        },
    .flops = "0",
    .split = "rows",
    .recipes = {RECIPES, TILED()},
    .edges = EDGES,
    .fixed = SHAPES("rows=1,cols=1,from=f32,to=f16", "rows=5,cols=67,from=f32,to=f16",
                    "rows=5,cols=67,from=f32,to=bf16", "rows=5,cols=67,from=f16,to=f32",
                    "rows=5,cols=67,from=bf16,to=f32", "rows=1,cols=14337,from=bf16,to=f16"),
    .real_sizes = SHAPES(OP_LONG_ROW ",from=f32,to=f16:uniform", OP_MANY_ROWS ",from=f32,to=f16:tiled"),
    .largest = SHAPES(OP_MANY_VALUES ",from=f32,to=f16:tiled"),
    .bench = SHAPES("rows=4096,cols=4096,from=f32,to=f16"),
    .reference = convert,
};

const op_def op_set_rows = {
    .name = "set_rows",
    .doc = "y[indices[i]] = x[i], in y's type",
    .variables =
        {
            OP_ROWS_AND_COLS(4096),
            [Y_ROWS] = {"y_rows", "rows of y", OP_SIZE, .low = 1, .high = 4096},
            [STORED_TYPE] = {"type", "of y", OP_TYPE, .types = OP_FLOAT_TYPES, .plain = "f32"},
            [WIDE] = FLAG("wide", "1: an index is an i64, and so two words of indices, the low one first"),
        },
    .operands =
        {
            [X] = {"x", "the new rows", OP_IN, .rows = "rows", .cols = "cols"},
            [Y] = {"y", "the rows that no index names stay as they are", OP_IN_OUT, .rows = "y_rows", .cols = "cols",
                   .type = "type"},
            [INDICES] = {"indices", "a row of y for each row of x: distinct, and in any order", OP_IN,
                         .cols = "rows * (1 + wide)", .type = "i32"},
        },
    .where = "rows <= y_rows && y_rows <= 0x7FFFFFFF",
    .flops = "0",
    .bytes = "rows * (cols * (x_type_bytes + type_bytes) + 4 + 4 * wide)",
    .tiles = "cols",
    .recipes = {RECIPES, TILED()},
    .edges = EDGES,
    .finish = draw_indices,
    .fixed = SHAPES("rows=1,cols=1,y_rows=1", "rows=5,cols=67,y_rows=9", "rows=33,cols=1,y_rows=40,type=f16",
                    "rows=7,cols=67,y_rows=7,type=f16,wide=1", "rows=5,cols=67,y_rows=19,type=bf16",
                    "rows=9,cols=4096,y_rows=11,wide=1:uniform"),
    .real_sizes = SHAPES("rows=67,cols=2,y_rows=262147:uniform", "rows=65539,cols=2,y_rows=65600,type=f16:uniform",
                         "rows=2,cols=28676,y_rows=3:uniform"),
    .largest = SHAPES("rows=67,cols=516,y_rows=32771,type=f16:tiled"),
    .bench = SHAPES("rows=1,cols=1024,y_rows=4096,type=f16", "rows=2048,cols=4096,y_rows=4096,type=f16"),
    .reference = set_rows,
};
