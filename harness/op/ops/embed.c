#include "reference/embed.h"
#include "op/blocks.h"
#include "op/ops/rows.h"

enum { N_TOKENS, DIM, VOCAB, TYPE, FIRST, PARTIAL };
enum { TABLE, TOKENS, Y };

static void embed(const op_call *call)
{
    ref_embed(call->arith, &call->packed[TABLE], op_size(call->shape, FIRST), op_size(call->shape, N_TOKENS),
              call->in[TOKENS], call->in[Y], call->out[Y]);
}

static void draw_tokens(op_data *data, rng *r)
{
    const op_shape *s = &data->shape;
    for (size_t t = 0; t < op_size(s, N_TOKENS); t++)
        op_data_set(data, TOKENS, t, op_draw_id(r, op_size(s, FIRST), op_size(s, VOCAB), op_size(s, PARTIAL)));
}

/* Twice MXFP4's largest value, 12, still fits an f32 at this scale. */
static void fill_extremes(op_data *data, rng *r G_GNUC_UNUSED)
{
    op_blocks_make_extreme(&data->extent[TABLE], 124, data->bytes[TABLE]);
}

static void plant_nans(op_data *data, rng *r)
{
    op_blocks_plant_nans(&data->extent[TABLE], data->bytes[TABLE], r);
}

const op_def op_embed = {
    .name = "embed",
    .doc = "y[t] = the table's row for tokens[t], decoded",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 128},
            [DIM] = {"dim", "values in a row", OP_SIZE, .low = 1, .high = 8192},
            [VOCAB] = {"vocab", "rows in the table", OP_SIZE, .low = 1, .high = 2048},
            [TYPE] = WEIGHT_TYPE("of the table"),
            [FIRST] = {"first", "the token of the table's first row", OP_SIZE, .low = 0, .high = 131072, .plain = "0"},
            [PARTIAL] = FLAG("partial", "1: a token outside the table leaves its row of y as it was"),
        },
    .operands =
        {
            [TABLE] = {"table", "a row for each token from first on", OP_IN, .rows = "vocab", .cols = "dim",
                       .type = "type", .packed = true},
            [TOKENS] = {"tokens", "token ids", OP_IN, .cols = "n_tokens", .type = "i32"},
            [Y] = {"y", "a row for each token", OP_IN_OUT, .rows = "n_tokens", .cols = "dim", .reads = "partial"},
        },
    .where = "dim % type_block == 0 && first + vocab <= 0x7FFFFFFF",
    .flops = "n_tokens * dim",
    .bytes = "n_tokens * (4 + dim / type_block * type_bytes + y_type_bytes * dim)",
    .tiles = "n_tokens",
    .recipes =
        {
            {"ones", .draw = {[TABLE] = CONSTANT(1)}, .simple = true},
            {"uniform"},
            {"tiny", .draw = {[TABLE] = UNIFORM(-0x1p-14, 0x1p-14)}},
            {"octaves", .draw = {[TABLE] = OCTAVES(-24, 20)}},
            TILED(),
            {"extremes", .by_name = true, .draw = {[TABLE] = OCTAVES(0, 0)}, .finish = fill_extremes},
            {"nan", .by_name = true, .finish = plant_nans, .edge = OP_EDGE_NAN},
        },
    .edges = {[OP_EDGE_NAN] = {"a weight of fp8_f32 that is a code for NaN gives a NaN"}},
    .finish = draw_tokens,
    .fixed = SHAPES(
        "n_tokens=1,dim=1,vocab=1", "n_tokens=5,dim=67,vocab=9", "n_tokens=9,dim=4096,vocab=5:uniform",
        "n_tokens=67,dim=2,vocab=65537:uniform", "n_tokens=17,dim=33,vocab=7,first=70000,partial=1:uniform",
        "n_tokens=5,dim=67,vocab=9,type=f16", "n_tokens=5,dim=96,vocab=9,type=q4_0",
        "n_tokens=5,dim=96,vocab=9,type=q8_0:uniform", "n_tokens=5,dim=768,vocab=9,type=q4_k:uniform",
        "n_tokens=5,dim=768,vocab=9,type=q6_k:uniform", FORM("type=mxfp4", "n_tokens=65,dim=96,vocab=9:extremes"),
        FORM("type=fp8_f32", "n_tokens=65,dim=256,vocab=9:extremes,nan"),
        FORM("type=q5_1", "n_tokens=5,dim=96,vocab=9:uniform"), FORM("type=q2_k", "n_tokens=5,dim=768,vocab=9:uniform"),
        FORM("type=q3_k", "n_tokens=5,dim=768,vocab=9:uniform"),
        FORM("type=iq4_nl", "n_tokens=5,dim=96,vocab=9:uniform"),
        FORM("type=iq4_xs", "n_tokens=5,dim=768,vocab=9:uniform")),
    .real_sizes = SHAPES("n_tokens=67,dim=2,vocab=262147:uniform", "n_tokens=2,dim=28676,vocab=3:uniform",
                         "n_tokens=65539,dim=2,vocab=9:tiled"),
    .largest = SHAPES("n_tokens=4099,dim=4100,vocab=9:tiled", "n_tokens=17,dim=4128,vocab=4099,type=q4_0:uniform"),
    .bench = SHAPES("n_tokens=512,dim=4096,vocab=8192,type=f16"),
    .reference = embed,
};
