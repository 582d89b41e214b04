#include "reference/moe_route.h"

#include <string.h>

#include "op/ops/ranking.h"

enum { N_TOKENS, N_EXPERTS, N_USED, SIGMOID, BIASED, RENORMALIZE, SUM_FLOOR, SUM_EPS, N_GROUPS, N_GROUPS_USED, SCALE };
enum { SCORES, BIAS, IDS, WEIGHT };

/* Up to 1, and a few roundings more. */
static const double LARGEST_SHARE = 1 + 0x1p-20;

static void moe_route(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_route_shape shape = {.n_experts = op_size(s, N_EXPERTS),
                             .n_used = op_size(s, N_USED),
                             .n_groups = op_size(s, N_GROUPS),
                             .n_groups_used = op_size(s, N_GROUPS_USED),
                             .sigmoid = op_size(s, SIGMOID),
                             .renormalize = op_size(s, RENORMALIZE),
                             .sum_eps = op_real(s, SUM_EPS),
                             .sum_floor = op_real(s, SUM_FLOOR),
                             .scale = op_real(s, SCALE),
                             .ties = op_ties(call)};
    for (size_t t = 0, at = 0; t < op_size(s, N_TOKENS); t++, at += shape.n_used) {
        const ref_value *scores = call->in[SCORES] + t * shape.n_experts;
        ref_moe_route(call->arith, &shape, scores, call->in[BIAS], call->got[IDS] ? call->got[IDS] + at : NULL,
                      call->out[IDS] + at, call->out[WEIGHT] + at);
        if (op_is_waived(call, OP_EDGE_NAN) && op_holds_nan(scores, shape.n_experts))
            op_leave_unjudged(call->out[IDS] + at, shape.n_used);
        for (size_t u = at; call->edge == OP_EDGE_UNDERFLOW && u < at + shape.n_used; u++)
            if (isinf(call->out[WEIGHT][u].bound))
                call->out[WEIGHT][u] = (ref_value){.bound = LARGEST_SHARE * fabs(shape.scale)};
    }
}

/* Moves each token's scores far from the others', so that a softmax needs each token's own maximum. For a sigmoid the
 * shifts are smaller, so that no share is subnormal. */
static void shift_tokens(op_data *data, rng *r)
{
    bool sigmoid = op_size(&data->shape, SIGMOID);
    for (uint64_t t = 0; t < data->extent[SCORES].rows; t++) {
        int64_t shift = sigmoid ? rng_between(r, -30, 8) : 100 * rng_between(r, -9, 9);
        op_data_shift_row(data, SCORES, t, (double)shift);
    }
}

/* After the first, a quarter of the tokens have only NaN for scores, and a quarter have it here and there. */
static void spoil_tokens(op_data *data, rng *r)
{
    uint64_t n_experts = data->extent[SCORES].cols;
    for (uint64_t t = 1; t < data->extent[SCORES].rows; t++) {
        uint64_t kind = rng_below(r, 4);
        for (uint64_t i = t * n_experts; kind < 2 && i < (t + 1) * n_experts; i++)
            if (kind == 0 || rng_below(r, 2))
                op_data_set(data, SCORES, i, NAN);
    }
}

/* The last token's scores are the NaN whose bits are all set. Made an integer key, it lies at one end of the range. */
static void set_all_bits(op_data *data, rng *r G_GNUC_UNUSED)
{
    const op_extent *scores = &data->extent[SCORES];
    memset(data->bytes[SCORES] + (scores->rows - 1) * scores->row_bytes, 0xFF, scores->row_bytes);
}

/* Every other token's scores lie so low that each sigmoid is 0 in f32. */
static void sink_tokens(op_data *data, rng *r)
{
    for (uint64_t t = 0; t < data->extent[SCORES].rows; t += 2)
        op_data_shift_row(data, SCORES, t, -(double)rng_between(r, 110, 200));
}

/* Each token's sigmoids are smaller than the last one's, down to 1e-26, so that their sums pass any floor. */
static void fade_tokens(op_data *data, rng *r G_GNUC_UNUSED)
{
    uint64_t n_tokens = data->extent[SCORES].rows;
    for (uint64_t t = 0; t < n_tokens; t++)
        op_data_shift_row(data, SCORES, t, -60 * (double)(t + 1) / (double)n_tokens);
}

static void ban_experts(op_data *data, rng *r)
{
    for (uint64_t t = 0; t < data->extent[SCORES].rows; t++)
        op_plant_minus_infinity(data, SCORES, t, op_size(&data->shape, N_USED), r);
}

const op_def op_moe_route =
    {
        .name = "moe_route",
        .doc = "picks each token's experts by the softmax or sigmoid of their scores, and weighs them",
        .variables =
            {
                [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 128},
                [N_EXPERTS] = {"n_experts", "experts to choose from", OP_SIZE, .low = 1, .high = 512},
                [N_USED] = {"n_used", "experts for each token", OP_SIZE, .low = 1, .high = 16},
                [SIGMOID] = FLAG("sigmoid", "1: an expert's share is the sigmoid of its score, not the softmax"),
                [BIASED] = FLAG("biased", "1: there is a bias"),
                [RENORMALIZE] = {"renormalize", "1: a token's weights are scaled to add up to 1", OP_CHOICE, .low = 0,
                                 .high = 1, .plain = "1"},
                [SUM_FLOOR] = {"sum_floor", "the least that renormalize divides by", OP_REAL, .reals = {0x1p-14, 0.5},
                               .plain = "0"},
                [SUM_EPS] = {"sum_eps", "added to the sum that renormalize divides by, before its floor", OP_REAL,
                             .reals = {1e-20, 1e-6, 0.25}, .plain = "0"},
                [N_GROUPS] = {"n_groups", "equal groups of experts, each scored by its two largest biased shares",
                              OP_SIZE, .low = 1, .high = 16, .plain = "1"},
                [N_GROUPS_USED] = {"n_groups_used", "the best groups, whose experts alone can be chosen", OP_SIZE,
                                   .low = 1, .high = 4, .plain = "n_groups"},
                [SCALE] = {"scale", "multiplies the weights, after renormalize", OP_REAL, .reals = {2.5, 0.3},
                           .plain = "1"},
            },
        .operands =
            {
                [SCORES] = {"scores", "the router's logits", OP_IN, .rows = "n_tokens", .cols = "n_experts",
                            .cut = OP_BY_ROWS},
                [BIAS] = {"bias", "added to the shares for the choice, but not to the weights", OP_IN,
                          .cols = "n_experts", .rows = "biased"},
                [IDS] = {"ids", "the best first, ties to the lower index; distinct and in range even with NaN", OP_OUT,
                         .rows = "n_tokens", .cols = "n_used", .type = "i32", .cut = OP_BY_ROWS},
                [WEIGHT] = {"weight", "the chosen experts' shares", OP_OUT, .rows = "n_tokens", .cols = "n_used",
                            .cut = OP_BY_ROWS},
            },
        .where = "n_used <= n_experts && sum_floor >= 0 && sum_eps >= 0 && n_experts % n_groups == 0 && "
                 "n_groups_used <= n_groups && (n_groups == 1 || n_experts >= 2 * n_groups) && "
                 "n_used <= n_experts / n_groups * n_groups_used",
        .flops = "n_tokens * n_experts * (5 + n_used)",
        .split = "n_tokens",
        .recipes =
            {
                {"flat", .draw = {[SCORES] = CONSTANT(0), [BIAS] = CONSTANT(0)}},
                {"ties", .draw = {[SCORES] = INTEGERS(-2, 2), [BIAS] = INTEGERS(-1, 0)}},
                {"uniform", .draw = {[SCORES] = UNIFORM(-4, 4), [BIAS] = UNIFORM(-0.1, 0.1)}},
                {"steered", .draw = {[SCORES] = UNIFORM(-4, 4), [BIAS] = UNIFORM(-8, -2)}},
                {"close", .draw = {[SCORES] = UNIFORM(1, 1.0001), [BIAS] = UNIFORM(0, 1e-6)}},
                {"wide", .draw = {[SCORES] = UNIFORM(-30, 100), [BIAS] = UNIFORM(-0.1, 0.1)}},
                {"shifted", .draw = {[SCORES] = UNIFORM(-4, 4)}, .finish = shift_tokens},
                {"nan", .draw = {[SCORES] = UNIFORM(-4, 4)}, .finish = spoil_tokens},
                {"minus_infinity", .draw = {[SCORES] = UNIFORM(-4, 4), [BIAS] = UNIFORM(0, 1e-3)},
                 .finish = ban_experts, .edge = OP_EDGE_MINUS_INFINITY},
                {"underflow", .draw = {[SCORES] = UNIFORM(-4, 4)}, .finish = sink_tokens, .edge = OP_EDGE_UNDERFLOW,
                 .needs = "sigmoid && renormalize"},
                DIAGONAL(200),
                TILED(.draw = {[SCORES] = UNIFORM(-4, 4)}),
                {"fading", .finish = fade_tokens, .by_name = true},
                {"zeros", .draw = {[SCORES] = INTEGERS(-2, 0)}, .finish = op_sign_zeros, .by_name = true},
                {"all_bits", .draw = {[SCORES] = UNIFORM(-4, 4)}, .finish = set_all_bits, .by_name = true},
            },
        .edges =
            {
                [OP_EDGE_TIES] = {"of experts or groups with equal scores, the first is taken first",
                                  .always_fails = true},
                [OP_EDGE_NAN] = {"a token with a NaN score still gets distinct experts", .always_fails = true},
                [OP_EDGE_MINUS_INFINITY] = {"an expert with a score of minus infinity has a share of 0"},
                [OP_EDGE_UNDERFLOW] = {"where every chosen sigmoid underflows, no weight is NaN or above scale"},
            },
        .fixed = SHAPES(
            "n_tokens=1,n_experts=1,n_used=1", "n_tokens=67,n_experts=8,n_used=2",
            "n_tokens=9,n_experts=5,n_used=5,renormalize=0", "n_tokens=9,n_experts=129,n_used=8",
            "n_tokens=9,n_experts=60,n_used=4,biased=1,renormalize=0",
            "n_tokens=9,n_experts=256,n_used=8,sigmoid=1,biased=1",
            FORM("sum_floor=6.103515625e-5", "n_tokens=67,n_experts=32,n_used=4,sigmoid=1:fading,underflow"),
            FORM("sum_floor=6.103515625e-5", "n_tokens=67,n_experts=32,n_used=2,biased=1:wide,steered"),
            FORM("sum_eps=1e-20", "n_tokens=67,n_experts=32,n_used=4,sigmoid=1:fading,underflow"),
            FORM("sum_eps=1e-20", "n_tokens=9,n_experts=32,n_used=4:zeros,all_bits"),
            FORM("n_groups=8,n_groups_used=4", "n_tokens=33,n_experts=256,n_used=8,sigmoid=1,biased=1,scale=2.5"),
            FORM("n_groups=5,n_groups_used=2", "n_tokens=67,n_experts=15,n_used=4:ties,uniform,close"),
            FORM("n_groups=4,n_groups_used=2", "n_tokens=67,n_experts=16,n_used=6:wide"),
            FORM("scale=2.5", "n_tokens=9,n_experts=8,n_used=2,renormalize=0:uniform")),
        .real_sizes =
            SHAPES("n_tokens=5,n_experts=512,n_used=10:uniform,ties", "n_tokens=259,n_experts=259,n_used=1:diagonal",
                   "n_tokens=65539,n_experts=4,n_used=2:tiled",
                   FORM("n_groups=128,n_groups_used=67", "n_tokens=5,n_experts=1024,n_used=16,biased=1:uniform,ties")),
        .bench = SHAPES("n_tokens=1,n_experts=128,n_used=8"),
        .reference = moe_route,
};
