#include "reference/delta_gates.h"
#include "op/ops/each_value.h"

enum { N_TOKENS, N_HEADS };
enum { A, B, RATE, BIAS, DECAY, BETA };

static void delta_gates(const op_call *call)
{
    size_t n_heads = op_size(call->shape, N_HEADS);
    for (size_t i = 0; i < op_size(call->shape, N_TOKENS) * n_heads; i++) {
        size_t head = i % n_heads;
        call->out[DECAY][i] = ref_delta_decay(call->arith, call->in[A][i], call->in[BIAS][head], call->in[RATE][head]);
        call->out[BETA][i] = ref_sigmoid(call->arith, call->in[B][i]);
        op_allow_tanh_form(call, BETA, i, 1);
    }
}

/* clang-format off */
#define FOR_EACH_TOKEN(name, doc, role) {name, doc, role, .rows = "n_tokens", .cols = "n_heads", .cut = OP_BY_ROWS}
#define USUAL {[A] = UNIFORM(-8, 8), [B] = UNIFORM(-8, 8), [RATE] = UNIFORM(-16, -0.01), [BIAS] = UNIFORM(-6, 2)}
/* clang-format on */

const op_def op_delta_gates = {
    .name = "delta_gates",
    .doc = "decay = rate * log(1 + exp(a + bias)), and beta = 1 / (1 + exp(-b))",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 512},
            [N_HEADS] = {"n_heads", NULL, OP_SIZE, .low = 1, .high = 128},
        },
    .operands =
        {
            [A] = FOR_EACH_TOKEN("a", "sets the decay", OP_IN),
            [B] = FOR_EACH_TOKEN("b", "sets beta", OP_IN),
            [RATE] = {"rate", "negative: -exp(A_log)", OP_IN, .cols = "n_heads"},
            [BIAS] = {"bias", "added to a", OP_IN, .cols = "n_heads"},
            [DECAY] = FOR_EACH_TOKEN("decay", "for gated_delta", OP_OUT),
            [BETA] = FOR_EACH_TOKEN("beta", "for gated_delta", OP_OUT),
        },
    .flops = "9 * n_tokens * n_heads",
    .split = "n_tokens",
    .recipes =
        {
            {"ones", .draw = {[A] = CONSTANT(1), [B] = CONSTANT(1), [RATE] = CONSTANT(-1), [BIAS] = CONSTANT(1)},
             .simple = true},
            {"uniform", .draw = USUAL},
            /* exp() overflows from 89. */
            {"wide", .draw = {[A] = UNIFORM(-40, 120), [B] = UNIFORM(-100, 120), [RATE] = UNIFORM(-2, -0.01)}},
            {"outliers", .draw = {[A] = OUTLIERS(20, 2e5), [B] = OUTLIERS(20, 2e5), [RATE] = UNIFORM(-2, -0.01)}},
            TILED(.draw = USUAL),
        },
    .fixed = SHAPES("n_tokens=1,n_heads=1:uniform", "n_tokens=1,n_heads=48", "n_tokens=67,n_heads=5"),
    .real_sizes = SHAPES("n_tokens=515,n_heads=64:uniform", "n_tokens=65539,n_heads=3:tiled"),
    .largest = SHAPES("n_tokens=262147,n_heads=65:tiled"),
    .bench = SHAPES("n_tokens=1,n_heads=32", "n_tokens=512,n_heads=32"),
    .cases = 12,
    .reference = delta_gates,
};
