#include "op/ops/rope.h"

#include "op/ops/rows.h"
#include "op/types.h"

enum {
    N_TOKENS,
    N_HEADS,
    HEAD_DIM,
    POS,
    HALF_SPLIT,
    N_ROT,
    BASE,
    SCALED,
    LISTED,
    STRETCH,
    RAMP_LOW,
    RAMP_HIGH,
    MAGNITUDE
};
enum { X, TABLE, Y, FACTORS, POSITIONS };
enum { ANGLE };
enum { TERMS = 40 };

/* 2 atanh((x - 1) / (x + 1)), after scaling x into [1, 2). */
static double series_log(double x)
{
    int halvings = ilogb(x);
    x = ldexp(x, -halvings);
    double ratio = (x - 1) / (x + 1), sum = 0;
    for (int n = TERMS; n >= 0; n--)
        sum = sum * ratio * ratio + 1.0 / (2 * n + 1);
    return halvings * G_LN2 + 2 * ratio * sum;
}

static double series_exp(double x)
{
    int doublings = (int)(x / G_LN2);
    double rest = x - doublings * G_LN2, sum = 1;
    for (int n = TERMS; n > 0; n--)
        sum = 1 + sum * rest / n;
    return ldexp(sum, doublings);
}

static void series_turn(double angle, double magnitude, float *cos_sin)
{
    /* 2 pi in two parts, the first short enough that its product with a count of turns is exact. */
    double turns = (double)(int64_t)(angle / (2 * G_PI) + 0.5);
    double x = angle - turns * 0x1.921fbp2 - turns * 0x1.5110b4611a626p-20, c = 1, s = 1;
    for (int n = TERMS - 8; n > 0; n -= 2) {
        c = 1 - c * x * x / (n * (n - 1));
        s = 1 - s * x * x / (n * (n + 1));
    }
    cos_sin[0] = (float)(magnitude * c);
    cos_sin[1] = (float)(magnitude * (s * x));
}

void op_rope_table(const ref_rope_shape *shape, const float *factors, float *table)
{
    for (size_t i = 0; i < shape->n_rot / 2; i++) {
        double frequency = series_exp(-2.0 * (double)i / (double)shape->n_rot * series_log(shape->base));
        frequency /= factors ? factors[i] : 1;
        frequency *= ref_yarn_factor(&shape->yarn, i);
        for (size_t t = 0; t < shape->n_tokens; t++)
            series_turn(ref_rope_position(shape, t) * frequency, ref_yarn_magnitude(&shape->yarn),
                        table + t * shape->n_rot + 2 * i);
    }
}

static ref_rope_shape rope_shape(const op_shape *s)
{
    return (ref_rope_shape){
        .n_tokens = op_size(s, N_TOKENS),
        .n_heads = op_size(s, N_HEADS),
        .head_dim = op_size(s, HEAD_DIM),
        .n_rot = op_size(s, N_ROT),
        .pos = op_size(s, POS),
        .base = op_real(s, BASE),
        .half_split = op_size(s, HALF_SPLIT),
        .yarn = {.stretch = op_real(s, STRETCH),
                 .ramp_low = op_real(s, RAMP_LOW),
                 .ramp_high = op_real(s, RAMP_HIGH),
                 .magnitude = op_real(s, MAGNITUDE)},
    };
}

/* In no order, as in a batch of several sequences: some are early ones, and some repeat another token's. */
static ref_value *draw_positions(op_data *data, rng *r)
{
    enum { REPEATED, EARLY, KINDS = 4 };
    uint64_t n_tokens = op_size(&data->shape, N_TOKENS), end = op_size(&data->shape, POS) + n_tokens;
    ref_value *positions = g_new0(ref_value, n_tokens);
    for (uint64_t t = 0; t < n_tokens; t++) {
        uint64_t kind = rng_below(r, KINDS);
        if (kind == REPEATED && t > 0)
            positions[t] = positions[rng_below(r, t)];
        else
            positions[t].value = (double)(kind == EARLY ? rng_below(r, MIN(end, 64)) : op_draw_place(r, end));
        op_data_set(data, POSITIONS, t, positions[t].value);
    }
    return positions;
}

static void fill_angles(op_data *data, rng *r)
{
    ref_rope_shape shape = rope_shape(&data->shape);
    g_autofree ref_value *positions = data->bytes[POSITIONS] ? draw_positions(data, r) : NULL;
    shape.positions = positions;
    g_autofree float *factors = data->bytes[FACTORS] ? g_new(float, shape.n_rot / 2) : NULL;
    for (size_t i = 0; factors && i < shape.n_rot / 2; i++) {
        op_data_set(data, FACTORS, i, op_draw_one((op_draw)UNIFORM(1, 8), r));
        factors[i] = (float)op_data_get(data, FACTORS, i);
    }
    g_autofree float *table = g_new(float, op_data_count(data, TABLE));
    op_rope_table(&shape, factors, table);
    for (size_t i = 0; i < op_data_count(data, TABLE); i++)
        op_data_set(data, TABLE, i, table[i]);
}

static void rope(const op_call *call)
{
    ref_rope_shape shape = rope_shape(call->shape);
    shape.positions = call->in[POSITIONS];
    shape.angle = call->site[ANGLE];
    shape.table = op_given_rounding(call->shape, TABLE);
    const ref_value *table = call->unbound >> TABLE & 1 ? NULL : call->in[TABLE];
    ref_rope(call->arith, &shape, call->in[X], table, call->in[FACTORS], call->out[Y]);
}

const op_def op_rope =
    {
        .name = "rope",
        .doc = "turns pair i of each head by (pos + token) * base^(-2i / n_rot)",
        .variables =
            {
                [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, .low = 1, .high = 128},
                [N_HEADS] = {"n_heads", NULL, OP_SIZE, .low = 1, .high = 64},
                [HEAD_DIM] = {"head_dim", "values in a head", OP_SIZE, .low = 2, .high = 256, .step = 2},
                [POS] = {"pos", "the first token's position", OP_SIZE, .low = 0, .high = 131071},
                [HALF_SPLIT] = FLAG("half_split", "1: pair i is (i, i + n_rot / 2), not (2i, 2i + 1)"),
                [N_ROT] = {"n_rot", "values of a head that turn; the rest are copied", OP_SIZE, .low = 2, .high = 256,
                           .step = 2, .plain = "head_dim"},
                [BASE] = {"base", "of the frequencies", OP_REAL, .reals = {5e5, 1e6, 100}, .plain = "10000"},
                [SCALED] = FLAG("scaled", "1: there are frequency factors"),
                [LISTED] = FLAG("listed", "1: a token's position is in positions, and is not pos + token"),
                [STRETCH] = {"stretch", "YaRN: pair i's frequency is multiplied by 1 - r + r / stretch", OP_REAL,
                             .reals = {4, 32, 40}, .plain = "1"},
                [RAMP_LOW] = {"ramp_low", "r is 0 up to this pair", OP_REAL, .reals = {0.5, 2, 8.09}, .plain = "0"},
                [RAMP_HIGH] = {"ramp_high", "r rises evenly, and is 1 from this pair on", OP_REAL,
                               .reals = {9, 17.4, 40}, .plain = "1"},
                [MAGNITUDE] = {"magnitude", "multiplies the cosines and sines", OP_REAL, .reals = {1.3466, 0.75},
                               .plain = "1"},
            },
        .operands =
            {
                [X] = {"x", "[n_tokens][n_heads][head_dim]", OP_IN, .rows = "n_tokens", .cols = "n_heads * head_dim"},
                [TABLE] = {"table", "[n_tokens][n_rot / 2][cos, sin], with base, factors and YaRN applied", OP_IN,
                           .rows = "n_tokens", .cols = "n_rot", .dispensable = true},
                [Y] = {"y", "as x", OP_OUT, .rows = "n_tokens", .cols = "n_heads * head_dim"},
                [FACTORS] = {"factors", "pair i's frequency is divided by value i", OP_IN, .rows = "scaled",
                             .cols = "n_rot / 2", .dispensable = true},
                [POSITIONS] = {"positions", "below pos + n_tokens, in any order, and not all distinct", OP_IN,
                               .rows = "listed", .cols = "n_tokens", .type = "i32", .dispensable = true},
            },
        .where = "n_rot <= head_dim && base >= 1 && (!listed || pos + n_tokens <= 0x7FFFFFFF) && stretch >= 1 && "
                 "ramp_low < ramp_high && magnitude > 0",
        .flops = "3 * n_tokens * n_heads * n_rot",
        .sites = {[ANGLE] = "angle"},
        .tiles = "n_heads",
        .recipes =
            {
                {"ones", .draw = {[X] = CONSTANT(1)}, .simple = true},
                {"uniform"},
                {"outliers", .draw = {[X] = OUTLIERS(1, 2e5)}},
                {"octaves", .draw = {[X] = OCTAVES(-40, 40)}},
                TILED(),
            },
        .finish = fill_angles,
        .fixed = SHAPES("n_tokens=1,n_heads=1,head_dim=2,pos=0", "n_tokens=1,n_heads=1,head_dim=8,pos=131071",
                        "n_tokens=3,n_heads=5,head_dim=6,pos=1", "n_tokens=1,n_heads=32,head_dim=128,pos=4095",
                        "n_tokens=67,n_heads=3,head_dim=80,pos=131005",
                        "n_tokens=5,n_heads=7,head_dim=64,pos=33,half_split=1",
                        "n_tokens=5,n_heads=3,head_dim=96,pos=777,n_rot=24",
                        "n_tokens=2,n_heads=2,head_dim=256,pos=8191,base=5e5,scaled=1:uniform",
                        "n_tokens=1025,n_heads=2,head_dim=8,pos=0:uniform",
                        FORM("listed=1", "n_tokens=9,n_heads=3,head_dim=16,pos=100"),
                        FORM("listed=1", "n_tokens=67,n_heads=2,head_dim=64,pos=131005,half_split=1:uniform"),
                        FORM("stretch=32,ramp_low=8.09,ramp_high=17.4,magnitude=1.3466",
                             "n_tokens=5,n_heads=2,head_dim=64,pos=4099,half_split=1,base=150000:uniform"),
                        FORM("stretch=4,ramp_low=2,ramp_high=5,magnitude=0.75",
                             "n_tokens=9,n_heads=2,head_dim=24,pos=100,n_rot=16,base=100,scaled=1:uniform")),
        .real_sizes = SHAPES("n_tokens=1,n_heads=3,head_dim=512,pos=1048573:uniform",
                             "n_tokens=65539,n_heads=1,head_dim=4,pos=0:uniform",
                             "n_tokens=1,n_heads=65539,head_dim=4,pos=3:tiled",
                             FORM("listed=1", "n_tokens=65539,n_heads=1,head_dim=4,pos=0:uniform")),
        .largest = SHAPES("n_tokens=515,n_heads=257,head_dim=128,pos=5:tiled"),
        .bench = SHAPES("n_tokens=1,n_heads=32,head_dim=128,pos=1000", "n_tokens=8192,n_heads=32,head_dim=128,pos=0"),
        .cases = 200,
        .reference = rope,
        .length = "pos + n_tokens",
};
