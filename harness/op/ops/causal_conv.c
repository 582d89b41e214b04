#include "reference/causal_conv.h"
#include "op/ops/each_value.h"

enum { N_TOKENS, CHANNELS, TAPS, SILU, BIASED };
enum { X, WEIGHT, STATE, Y, BIAS };
enum { SUM };

static void causal_conv(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_conv_shape shape = {.n_tokens = op_size(s, N_TOKENS),
                            .channels = op_size(s, CHANNELS),
                            .taps = op_size(s, TAPS),
                            .sums = call->site[SUM]};
    ref_value *y = call->out[Y];
    ref_causal_conv(call->arith, &shape, call->in[X], call->in[STATE], call->in[WEIGHT], call->in[BIAS], y);
    ref_conv_next_past(&shape, call->in[X], call->in[STATE], call->out[STATE]);
    for (size_t i = 0; op_size(s, SILU) && i < shape.n_tokens * shape.channels; i++) {
        ref_value sum = y[i];
        y[i] = ref_silu_mul(call->arith, sum, ref_exact(1));
        op_allow_tanh_form(call, Y, i, ref_reach(sum));
    }
}

const op_def op_causal_conv =
    {
        .name = "causal_conv",
        .doc = "y[t][c] = the sum over j of weight[c][j] * x[t - (taps - 1) + j][c], where the state precedes x",
        .variables =
            {
                [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 128},
                [CHANNELS] = {"channels", "values for each token", OP_SIZE, .low = 1, .high = 4096},
                [TAPS] = {"taps", "tokens that an output sees", OP_SIZE, .low = 2, .high = 9},
                [SILU] = FLAG("silu", "1: the result goes through SiLU"),
                [BIASED] = FLAG("biased", "1: a bias is added, before any SiLU"),
            },
        .operands =
            {
                [X] = {"x", "the new inputs", OP_IN, .rows = "n_tokens", .cols = "channels"},
                [WEIGHT] = {"weight", "the last tap multiplies the newest token", OP_IN, .rows = "channels",
                            .cols = "taps"},
                [STATE] = {"state", "the inputs before x, oldest first; afterwards the last inputs", OP_IN_OUT,
                           .rows = "taps - 1", .cols = "channels"},
                [Y] = {"y", "as x", OP_OUT, .rows = "n_tokens", .cols = "channels"},
                [BIAS] = {"bias", "one for each channel", OP_IN, .rows = "biased", .cols = "channels"},
            },
        .flops = "2 * n_tokens * channels * taps",
        .tiles = "channels",
        .sites = {[SUM] = "sum"},
        .recipes =
            {
                {"ones",
                 .draw = {[X] = CONSTANT(1), [WEIGHT] = CONSTANT(1), [STATE] = CONSTANT(1), [BIAS] = CONSTANT(1)},
                 .simple = true},
                {"uniform", .draw = {[X] = UNIFORM(-4, 4), [STATE] = UNIFORM(-4, 4)}},
                {"fresh", .draw = {[STATE] = CONSTANT(0)}},
                {"outliers", .draw = {[X] = OUTLIERS(100, 2e5), [STATE] = OUTLIERS(100, 2e5)}},
                {"octaves", .draw = {[X] = OCTAVES(-20, 10),
                                     [WEIGHT] = OCTAVES(-10, 2),
                                     [STATE] = OCTAVES(-20, 10),
                                     [BIAS] = OCTAVES(-20, 2)}},
                TILED(),
            },
        .fixed = SHAPES("n_tokens=1,channels=1,taps=2:uniform", "n_tokens=1,channels=67,taps=4,silu=1",
                        "n_tokens=2,channels=5,taps=4,biased=1:uniform", "n_tokens=3,channels=64,taps=4:uniform",
                        "n_tokens=37,channels=130,taps=3", "n_tokens=9,channels=33,taps=4,silu=1,biased=1"),
        .real_sizes = SHAPES("n_tokens=1,channels=12288,taps=4,silu=1:uniform",
                             "n_tokens=515,channels=67,taps=3:uniform", "n_tokens=2,channels=65539,taps=4:tiled"),
        .largest = SHAPES("n_tokens=515,channels=32771,taps=4,silu=1:tiled"),
        .bench = SHAPES("n_tokens=1,channels=8192,taps=4,silu=1", "n_tokens=512,channels=8192,taps=4,silu=1"),
        .cases = 16,
        .reference = causal_conv,
        .length = "taps",
};
