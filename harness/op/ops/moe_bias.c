#include "reference/moe_bias.h"
#include "op/ops/rows.h"

enum { N_TOKENS, N_USED, N_EXPERTS, WIDTH };
enum { X, BIAS, IDS, Y };

static void moe_bias(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_moe_bias_shape shape = {.slots = op_size(s, N_TOKENS) * op_size(s, N_USED),
                                .n_experts = op_size(s, N_EXPERTS),
                                .cols = op_size(s, WIDTH)};
    ref_moe_bias(call->arith, &shape, call->in[X], call->in[BIAS], call->in[IDS], call->out[Y]);
}

static void draw_ids(op_data *data, rng *r)
{
    for (uint64_t slot = 0; slot < op_data_count(data, IDS); slot++)
        op_data_set(data, IDS, slot, (double)op_draw_place(r, op_size(&data->shape, N_EXPERTS)));
}

const op_def op_moe_bias = {
    .name = "moe_bias",
    .doc = "y[t][s] = x[t][s] + bias[ids[t][s]]",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 128},
            [N_USED] = {"n_used", "experts for each token", OP_SIZE, .low = 1, .high = 16},
            [N_EXPERTS] = {"n_experts", "rows of bias", OP_SIZE, .low = 1, .high = 512},
            [WIDTH] = {"cols", "values in a row", OP_SIZE, .low = 1, .high = 8192},
        },
    .operands =
        {
            [X] = {"x", "the experts' outputs, token by token", OP_IN, .rows = "n_tokens * n_used", .cols = "cols",
                   .cut = OP_BY_ROWS},
            [BIAS] = {"bias", "a row for each expert", OP_IN, .rows = "n_experts", .cols = "cols"},
            [IDS] = {"ids", "each token's experts, which may repeat", OP_IN, .rows = "n_tokens", .cols = "n_used",
                     .type = "i32", .cut = OP_BY_ROWS},
            [Y] = {"y", "the sums", OP_OUT, .rows = "n_tokens * n_used", .cols = "cols", .cut = OP_BY_ROWS},
        },
    .where = "n_experts <= 0x7FFFFFFF",
    .flops = "n_tokens * n_used * cols",
    .bytes = "n_tokens * n_used * (4 + cols * (x_type_bytes + y_type_bytes)) + "
             "min(n_experts, n_tokens * n_used) * cols * bias_type_bytes",
    .split = "n_tokens",
    .recipes =
        {
            {"ones", .draw = {[X] = CONSTANT(1), [BIAS] = CONSTANT(1)}, .simple = true},
            {"uniform"},
            {"octaves", .draw = {[X] = OCTAVES(-30, 30), [BIAS] = OCTAVES(-30, 30)}},
            TILED(),
        },
    .finish = draw_ids,
    .fixed = SHAPES("n_tokens=1,n_used=1,n_experts=1,cols=1", "n_tokens=5,n_used=3,n_experts=7,cols=67",
                    "n_tokens=2,n_used=4,n_experts=32,cols=2880:uniform"),
    .real_sizes = SHAPES("n_tokens=67,n_used=10,n_experts=515,cols=3:uniform",
                         "n_tokens=1,n_used=2,n_experts=2,cols=28676:uniform",
                         "n_tokens=65539,n_used=2,n_experts=5,cols=2:tiled"),
    .largest = SHAPES("n_tokens=1025,n_used=4,n_experts=32,cols=1028:tiled"),
    .bench = SHAPES("n_tokens=1,n_used=4,n_experts=32,cols=2880", "n_tokens=512,n_used=4,n_experts=32,cols=2880"),
    .cases = 12,
    .reference = moe_bias,
};
