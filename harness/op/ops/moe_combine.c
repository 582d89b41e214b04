#include "reference/moe_combine.h"
#include "base/memory.h"
#include "op/ops/notation.h"
#include "op/sweep.h"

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

/* Weights of +-1 or 0, and whole numbers as large as keeps every sum exact. Launch 0 keeps one expert. */
static void sweep(op_sweep *s)
{
    op_data *data = s->data;
    uint64_t n_tokens = op_size(&data->shape, N_TOKENS), n_used = op_size(&data->shape, N_USED);
    uint64_t exact = op_exact_up_to(op_narrow_unit_inside(s->contract));
    uint64_t groups = op_sweep_rows(s, n_tokens, n_used, s->launch ? exact - 1 : 1);
    for (uint64_t t = 0; t < n_tokens; t++)
        for (uint64_t e = op_sweep_group(s, n_tokens, groups, t); e < n_used; e += groups)
            op_data_set(data, WEIGHT, t * n_used + e, rng_sign(s->r));
    uint64_t most = exact / (ceil_div(n_used, groups) + op_size(&data->shape, ACCUMULATE));
    most = MIN(most, op_exact_up_to(op_narrow_unit(s->contract->operand_rounding[Z])));
    op_draw draw = SIGNED(1, (double)most);
    op_data_fill(data, Z, draw, s->r);
    op_data_fill(data, OUT, draw, s->r);
    const ref_rounding *rounding = s->contract->operand_rounding;
    if (ref_rounds_to_int8(MAX(rounding[Z], MAX(rounding[WEIGHT], rounding[OUT]))))
        data->sparse.relative = ref_compound(op_narrow_unit_inside(s->contract), (double)n_used + 8);
    else
        data->sparse.step = 1;
}

const op_def op_moe_combine =
    {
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
                [Z] = {"z", "the experts' outputs, token by token", OP_IN, .rows = "n_tokens * n_used",
                       .cols = "hidden", .cut = OP_BY_ROWS},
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
                TILED(.draw = {[Z] = SIGNED(1, 99), [WEIGHT] = SIGNED(1, 15), [OUT] = SIGNED(1, 999)},
                      .step = op_unit_step),
            },
        .fixed = SHAPES("hidden=1,n_used=1,n_tokens=1", "hidden=67,n_used=2,n_tokens=3,accumulate=1",
                        "hidden=257,n_used=3,n_tokens=5", "hidden=4096,n_used=8,n_tokens=2",
                        "hidden=2052,n_used=8,n_tokens=7,accumulate=1", "hidden=16384,n_used=2,n_tokens=1:grid",
                        "hidden=4,n_used=9,n_tokens=1025:grid"),
        .real_sizes = SHAPES("hidden=28676,n_used=2,n_tokens=2:grid", "hidden=12,n_used=33,n_tokens=515:grid",
                             "hidden=4,n_used=2,n_tokens=65539:tiled"),
        .largest = SHAPES("hidden=4100,n_used=1,n_tokens=4099:tiled"),
        .bench = SHAPES("hidden=4096,n_used=8,n_tokens=1", "hidden=4096,n_used=8,n_tokens=2048"),
        .cases = 200,
        .reference = moe_combine,
        .sweep = sweep,
        .length = "n_used",
};
