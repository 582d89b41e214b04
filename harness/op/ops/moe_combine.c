#include "reference/moe_combine.h"
#include "op/ops/notation.h"

enum { HIDDEN, N_USED, N_TOKENS, ACCUMULATE };
enum { Z, WEIGHT, OUT };
enum { SUM };

static void moe_combine(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_combine_shape shape = {.hidden = op_size(s, HIDDEN),
                               .n_used = op_size(s, N_USED),
                               .n_tokens = op_size(s, N_TOKENS),
                               .sums = call->site[SUM]};
    ref_moe_combine(call->arith, &shape, call->in[Z], call->in[WEIGHT], call->in[OUT], call->out[OUT]);
}

const op_def op_moe_combine = {
    .name = "moe_combine",
    .doc = "out[t] (+)= the sum over s of weight[t][s] * z[t][s]",
    .variables =
        {
            [HIDDEN] = {"hidden", "values in an expert's output", OP_SIZE, .low = 1, .high = 8192},
            [N_USED] = {"n_used", "experts for each token", OP_SIZE, .low = 1, .high = 16},
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 128},
            [ACCUMULATE] = FLAG("accumulate", "1: add to what out holds"),
        },
    .operands =
        {
            [Z] = {"z", "the experts' outputs, token by token", OP_IN, .rows = "n_tokens * n_used", .cols = "hidden",
                   .cut = OP_BY_ROWS},
            [WEIGHT] = {"weight", "the router's weights", OP_IN, .rows = "n_tokens", .cols = "n_used",
                        .cut = OP_BY_ROWS},
            [OUT] = {"out", "the mixture", OP_IN_OUT, .rows = "n_tokens", .cols = "hidden", .reads = "accumulate",
                     .cut = OP_BY_ROWS},
        },
    .flops = "2 * hidden * n_used * n_tokens",
    .split = "n_tokens",
    .sites = {[SUM] = "sum"},
    .recipes =
        {
            {"ones", .draw = {[Z] = CONSTANT(1), [WEIGHT] = CONSTANT(1), [OUT] = CONSTANT(1)}, .step = op_unit_step,
             .simple = true},
            {"grid", .draw = {[Z] = SIGNED(1, 99), [WEIGHT] = SIGNED(1, 15), [OUT] = SIGNED(1, 999)},
             .step = op_unit_step},
            {"uniform", .noise = true},
            {"outliers", .draw = {[Z] = OUTLIERS(1e3, 2e5), [WEIGHT] = UNIFORM(0, 1), [OUT] = OUTLIERS(1, 2e5)}},
            {"octaves", .draw = {[Z] = OCTAVES(-30, 30), [WEIGHT] = OCTAVES(-24, 0), [OUT] = OCTAVES(-30, 30)}},
        },
    .fixed = SHAPES("hidden=1,n_used=1,n_tokens=1", "hidden=67,n_used=2,n_tokens=3,accumulate=1",
                    "hidden=257,n_used=3,n_tokens=5", "hidden=4096,n_used=8,n_tokens=2",
                    "hidden=2052,n_used=8,n_tokens=7,accumulate=1", "hidden=16384,n_used=2,n_tokens=1:grid",
                    "hidden=4,n_used=9,n_tokens=1025:grid"),
    .bench = SHAPES("hidden=4096,n_used=8,n_tokens=1", "hidden=4096,n_used=8,n_tokens=2048"),
    .cases = 200,
    .reference = moe_combine,
    .length = "n_used",
};
