#include "reference/moe_route.h"
#include "op/data.h"

enum { N_TOKENS, N_EXPERTS, N_USED, SIGMOID, BIASED, RENORMALIZE };
enum { SCORES, BIAS, IDS, WEIGHT };

static void moe_route(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_route_shape shape = {op_size(s, N_EXPERTS), op_size(s, N_USED), op_size(s, SIGMOID), op_size(s, RENORMALIZE)};
    for (size_t t = 0, at = 0; t < op_size(s, N_TOKENS); t++, at += shape.n_used)
        ref_moe_route(call->arith, &shape, call->in[SCORES] + t * shape.n_experts, call->in[BIAS],
                      call->got[IDS] ? call->got[IDS] + at : NULL, call->out[IDS] + at, call->out[WEIGHT] + at);
}

/* A softmax must take off each token's own maximum. A sigmoid stays where its shares are normal numbers. */
static void shift_tokens(op_data *data, rng *r)
{
    uint64_t n_experts = data->extent[SCORES].cols;
    for (uint64_t t = 0; t < data->extent[SCORES].rows; t++) {
        double shift =
            op_size(&data->shape, SIGMOID) ? (double)rng_between(r, -30, 8) : 100.0 * (double)rng_between(r, -9, 9);
        for (uint64_t i = t * n_experts; i < (t + 1) * n_experts; i++)
            op_data_set(data, SCORES, i, op_data_get(data, SCORES, i) + shift);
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

const op_def op_moe_route = {
    .name = "moe_route",
    .doc = "picks each token's experts by the softmax or sigmoid of their scores, and weighs them",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, 1, 128},
            [N_EXPERTS] = {"n_experts", "experts to choose from", OP_SIZE, 1, 512},
            [N_USED] = {"n_used", "experts for each token", OP_SIZE, 1, 16},
            [SIGMOID] = {"sigmoid", "1: an expert's share is the sigmoid of its score, not the softmax", OP_CHOICE, 0,
                         1, .plain = "0"},
            [BIASED] = {"biased", "1: there is a bias", OP_CHOICE, 0, 1, .plain = "0"},
            [RENORMALIZE] = {"renormalize", "1: a token's weights are scaled to add up to 1", OP_CHOICE, 0, 1,
                             .plain = "1"},
        },
    .operands =
        {
            [SCORES] = {"scores", "the router's logits", OP_IN, "n_tokens", "n_experts", .cut = OP_BY_ROWS},
            [BIAS] = {"bias", "added to the shares for the choice, but not to the weights", OP_IN, "biased",
                      "n_experts"},
            [IDS] = {"ids", "the best first, ties to the lower index; distinct and in range even with NaN", OP_OUT,
                     "n_tokens", "n_used", "i32", .cut = OP_BY_ROWS},
            [WEIGHT] = {"weight", "the chosen experts' shares", OP_OUT, "n_tokens", "n_used", .cut = OP_BY_ROWS},
        },
    .where = "n_used <= n_experts",
    .flops = "n_tokens * n_experts * (5 + n_used)",
    .split = "n_tokens",
    .recipes =
        {
            {"flat", {{OP_DRAW_CONSTANT, 0}, {OP_DRAW_CONSTANT, 0}}},
            {"ties", {{OP_DRAW_INTEGERS, -2, 2}, {OP_DRAW_INTEGERS, -1, 0}}},
            {"uniform", {{OP_DRAW_UNIFORM, -4, 4}, {OP_DRAW_UNIFORM, -0.1, 0.1}}},
            {"steered", {{OP_DRAW_UNIFORM, -4, 4}, {OP_DRAW_UNIFORM, -8, -2}}},
            {"close", {{OP_DRAW_UNIFORM, 1, 1.0001}, {OP_DRAW_UNIFORM, 0, 1e-6}}},
            {"wide", {{OP_DRAW_UNIFORM, -30, 100}, {OP_DRAW_UNIFORM, -0.1, 0.1}}},
            {"shifted", {{OP_DRAW_UNIFORM, -4, 4}}, .finish = shift_tokens},
            {"nan", {{OP_DRAW_UNIFORM, -4, 4}}, .finish = spoil_tokens},
        },
    .fixed = (const char *const[]){"n_tokens=1,n_experts=1,n_used=1", "n_tokens=67,n_experts=8,n_used=2",
                                   "n_tokens=9,n_experts=5,n_used=5,renormalize=0", "n_tokens=9,n_experts=129,n_used=8",
                                   "n_tokens=9,n_experts=60,n_used=4,biased=1,renormalize=0",
                                   "n_tokens=9,n_experts=256,n_used=8,sigmoid=1,biased=1", NULL},
    .bench = (const char *const[]){"n_tokens=1,n_experts=128,n_used=8", NULL},
    .reference = moe_route,
};
