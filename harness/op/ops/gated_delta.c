#include "reference/gated_delta.h"
#include "op/ops/notation.h"

enum { N_TOKENS, N_K_HEADS, N_V_HEADS, K_DIM, V_DIM, TILED_HEADS, SCALE };
enum { Q, K, V, DECAY, BETA, STATE, OUT };
enum { SUM };

static void gated_delta(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_delta_shape shape = {.n_tokens = op_size(s, N_TOKENS),
                             .n_k_heads = op_size(s, N_K_HEADS),
                             .n_v_heads = op_size(s, N_V_HEADS),
                             .k_dim = op_size(s, K_DIM),
                             .v_dim = op_size(s, V_DIM),
                             .tiled_heads = op_size(s, TILED_HEADS),
                             .scale = op_real(s, SCALE),
                             .sums = call->site[SUM]};
    ref_delta_inputs in = {.q = call->in[Q],
                           .k = call->in[K],
                           .v = call->in[V],
                           .decay = call->in[DECAY],
                           .beta = call->in[BETA],
                           .state = call->in[STATE]};
    ref_gated_delta(call->arith, &shape, &in, call->out[STATE], call->out[OUT]);
}

static double plain_scale(const op_shape *shape)
{
    return 1 / sqrt((double)op_size(shape, K_DIM));
}

/* Models normalise their keys, and with longer ones the state would grow without limit. */
static void shorten_keys(op_data *data, rng *r G_GNUC_UNUSED)
{
    size_t k_dim = op_size(&data->shape, K_DIM);
    for (size_t first = 0; first < op_data_count(data, K); first += k_dim) {
        double squares = 0;
        for (size_t i = first; i < first + k_dim; i++)
            squares += op_data_get(data, K, i) * op_data_get(data, K, i);
        for (size_t i = first; squares > 1 && i < first + k_dim; i++)
            op_data_set(data, K, i, op_data_get(data, K, i) / sqrt(squares));
    }
}

/* Some tokens wipe the state, and some leave it as it is. exp() of minus a chunk's decays then overflows. */
static void plant_extreme_gates(op_data *data, rng *r)
{
    for (size_t i = 0; i < op_data_count(data, DECAY); i++) {
        uint64_t kind = rng_below(r, 16);
        if (kind < 3)
            op_data_set(data, DECAY, i, kind == 0 ? -100 : 0);
        if (kind >= 2 && kind < 6)
            op_data_set(data, BETA, i, (double)(kind % 2));
    }
}

/* clang-format off */
#define GATES(strongest_decay) [DECAY] = UNIFORM(strongest_decay, 0), [BETA] = UNIFORM(0, 1)
#define HEADS(k, v, dim) ",n_k_heads=" #k ",n_v_heads=" #v ",k_dim=" #dim ",v_dim=" #dim
/* clang-format on */

const op_def op_gated_delta = {
    .name = "gated_delta",
    .doc = "for each token and head: S *= exp(decay); S += beta (v - S k) k^T; out = S (scale q)",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 256},
            [N_K_HEADS] = {"n_k_heads", "heads of q and k", OP_SIZE, .low = 1, .high = 16},
            [N_V_HEADS] = {"n_v_heads", "heads of v, each with a state", OP_SIZE, .low = 1, .high = 64},
            [K_DIM] = {"k_dim", "values in a head of q or k", OP_SIZE, .low = 1, .high = 256},
            [V_DIM] = {"v_dim", "values in a head of v", OP_SIZE, .low = 1, .high = 256},
            [TILED_HEADS] = FLAG("tiled_heads",
                                 "1: value head h takes key head h % n_k_heads, and not h / (n_v_heads / n_k_heads)"),
            [SCALE] = {"scale", "multiplies q; plainly 1 / sqrt(k_dim)", OP_REAL, .reals = {1, 0.3},
                       .plain_real = plain_scale},
        },
    .operands =
        {
            [Q] = {"q", "the queries", OP_IN, .rows = "n_tokens", .cols = "n_k_heads * k_dim"},
            [K] = {"k", "the keys, each of length 1 at most", OP_IN, .rows = "n_tokens", .cols = "n_k_heads * k_dim"},
            [V] = {"v", "the values", OP_IN, .rows = "n_tokens", .cols = "n_v_heads * v_dim"},
            [DECAY] = {"decay", "a logarithm, at most 0", OP_IN, .rows = "n_tokens", .cols = "n_v_heads"},
            [BETA] = {"beta", "from 0 to 1", OP_IN, .rows = "n_tokens", .cols = "n_v_heads"},
            [STATE] = {"state", "each head's S, before the tokens and after them", OP_IN_OUT,
                       .rows = "n_v_heads * v_dim", .cols = "k_dim"},
            [OUT] = {"out", "as v", OP_OUT, .rows = "n_tokens", .cols = "n_v_heads * v_dim"},
        },
    .where = "n_v_heads % n_k_heads == 0",
    .flops = "7 * n_tokens * n_v_heads * v_dim * k_dim",
    .tiles = "n_v_heads",
    .sites = {[SUM] = "sum"},
    .recipes =
        {
            {"ones", .simple = true,
             .draw = {[Q] = CONSTANT(1),
                      [K] = CONSTANT(1),
                      [V] = CONSTANT(1),
                      [DECAY] = CONSTANT(0),
                      [BETA] = CONSTANT(1),
                      [STATE] = CONSTANT(1)}},
            {"uniform", .draw = {GATES(-0.5)}},
            {"fresh", .draw = {GATES(-0.5), [STATE] = CONSTANT(0)}},
            /* The first state still counts after hundreds of tokens, and the keys are shorter than 1. */
            {"lasting", .draw = {GATES(-0.01), [K] = UNIFORM(-0.1, 0.1)}},
            /* Each token overwrites most of the one before. */
            {"aligned", .draw = {[K] = UNIFORM(0.25, 1), [DECAY] = UNIFORM(-0.1, 0), [BETA] = UNIFORM(0.75, 1)}},
            {"extreme", .draw = {GATES(-2)}, .finish = plant_extreme_gates},
            {"large", .draw = {GATES(-0.5), [V] = UNIFORM(-2e5, 2e5), [STATE] = UNIFORM(-2e5, 2e5)}},
            TILED(.draw = {GATES(-0.5)}, .needs = "n_k_heads == 1"),
        },
    .finish = shorten_keys,
    .fixed = SHAPES("n_tokens=1" HEADS(1, 1, 1) ":uniform", "n_tokens=1" HEADS(2, 4, 32),
                    "n_tokens=3,n_k_heads=2,n_v_heads=6,k_dim=5,v_dim=67:uniform", "n_tokens=131" HEADS(1, 2, 16),
                    "n_tokens=5" HEADS(2, 6, 16) ",tiled_heads=1:uniform", "n_tokens=2" HEADS(1, 2, 128) ":uniform",
                    "n_tokens=64" HEADS(1, 1, 64) ":lasting"),
    .real_sizes = SHAPES("n_tokens=1" HEADS(16, 32, 128) ":uniform", "n_tokens=515" HEADS(1, 1, 128) ":lasting",
                         "n_tokens=2" HEADS(16, 64, 16) ":uniform", "n_tokens=1" HEADS(1, 65539, 1) ":tiled"),
    .largest = SHAPES("n_tokens=67" HEADS(16, 48, 128) ":lasting"),
    .bench = SHAPES("n_tokens=1" HEADS(16, 32, 128), "n_tokens=512" HEADS(16, 32, 128)),
    .cases = 16,
    .reference = gated_delta,
    .length = "k_dim",
};
