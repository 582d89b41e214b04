#include "op/ops/rope.h"

#include "op/data.h"

enum { N_TOKENS, N_HEADS, HEAD_DIM, POS, HALF_SPLIT, N_ROT, BASE, SCALED };
enum { X, TABLE, Y, FACTORS };
enum { ANGLE };
enum { TERMS = 40 };

/* 2 atanh((x - 1) / (x + 1)), after halving x into [1, 2). */
static double series_log(double x)
{
    int halvings = 0;
    for (; x >= 2; halvings++)
        x /= 2;
    for (; x < 1; halvings--)
        x *= 2;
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
    for (; doublings > 0; doublings--)
        sum *= 2;
    for (; doublings < 0; doublings++)
        sum /= 2;
    return sum;
}

static void series_turn(double angle, float *cos_sin)
{
    /* 2 pi in two parts, the first short enough that its product with a count of turns is exact. */
    double turns = (double)(int64_t)(angle / (2 * G_PI) + 0.5);
    double x = angle - turns * 0x1.921fbp2 - turns * 0x1.5110b4611a626p-20, c = 1, s = 1;
    for (int n = TERMS - 8; n > 0; n -= 2) {
        c = 1 - c * x * x / (n * (n - 1));
        s = 1 - s * x * x / (n * (n + 1));
    }
    cos_sin[0] = (float)c;
    cos_sin[1] = (float)(s * x);
}

void op_rope_table(const ref_rope_shape *shape, const float *factors, float *table)
{
    for (size_t i = 0; i < shape->n_rot / 2; i++) {
        double frequency = series_exp(-2.0 * (double)i / (double)shape->n_rot * series_log(shape->base));
        frequency /= factors ? factors[i] : 1;
        for (size_t t = 0; t < shape->n_tokens; t++)
            series_turn((double)(shape->pos + t) * frequency, table + t * shape->n_rot + 2 * i);
    }
}

static ref_rope_shape shape_of(const op_shape *s)
{
    return (ref_rope_shape){
        .n_tokens = op_size(s, N_TOKENS),
        .n_heads = op_size(s, N_HEADS),
        .head_dim = op_size(s, HEAD_DIM),
        .n_rot = op_size(s, N_ROT),
        .pos = op_size(s, POS),
        .base = op_real(s, BASE),
        .half_split = op_size(s, HALF_SPLIT),
    };
}

void op_fill_angles(op_data *data, const ref_rope_shape *shape, int table, int factors, rng *r)
{
    if (data->bytes[factors])
        op_draw_fill((op_draw){OP_DRAW_UNIFORM, 1, 8}, REF_F32, shape->n_rot / 2, r, data->bytes[factors]);
    op_rope_table(shape, (const float *)data->bytes[factors], (float *)data->bytes[table]);
}

static void fill_angles(op_data *data, rng *r)
{
    ref_rope_shape shape = shape_of(&data->shape);
    op_fill_angles(data, &shape, TABLE, FACTORS, r);
}

static void rope(const op_call *call)
{
    ref_rope_shape shape = shape_of(call->shape);
    shape.angle = call->site[ANGLE];
    const ref_value *table = call->unbound >> TABLE & 1 ? NULL : call->in[TABLE];
    ref_rope(call->arith, &shape, call->in[X], table, call->in[FACTORS], call->out[Y]);
}

const op_def op_rope = {
    .name = "rope",
    .doc = "turns pair i of each head by (pos + token) * base^(-2i / n_rot)",
    .variables =
        {
            [N_TOKENS] = {"n_tokens", NULL, OP_SIZE, 1, 128},
            [N_HEADS] = {"n_heads", NULL, OP_SIZE, 1, 64},
            [HEAD_DIM] = {"head_dim", "values in a head", OP_SIZE, 2, 256, 2},
            [POS] = {"pos", "the first token's position", OP_SIZE, 0, 131071},
            [HALF_SPLIT] = {"half_split", "1: pair i is (i, i + n_rot / 2), not (2i, 2i + 1)", OP_CHOICE, 0, 1,
                            .plain = "0"},
            [N_ROT] = {"n_rot", "values of a head that turn; the rest are copied", OP_SIZE, 2, 256, 2,
                       .plain = "head_dim"},
            [BASE] = {"base", "of the frequencies", OP_REAL, .reals = {5e5, 1e6, 100}, .plain = "10000"},
            [SCALED] = {"scaled", "1: there are frequency factors", OP_CHOICE, 0, 1, .plain = "0"},
        },
    .operands =
        {
            [X] = {"x", "[n_tokens][n_heads][head_dim]", OP_IN, "n_tokens", "n_heads * head_dim"},
            [TABLE] = {"table", "[n_tokens][n_rot / 2][cos, sin], with base and factors applied", OP_IN, "n_tokens",
                       "n_rot", .dispensable = true},
            [Y] = {"y", "as x", OP_OUT, "n_tokens", "n_heads * head_dim"},
            [FACTORS] = {"factors", "pair i's frequency is divided by value i", OP_IN, "scaled", "n_rot / 2",
                         .dispensable = true},
        },
    /* A real's bits order as it does: the base is at least 1. */
    .where = "n_rot <= head_dim && base >= 0x3F800000 && base < 0x80000000",
    .flops = "3 * n_tokens * n_heads * n_rot",
    .sites = {[ANGLE] = "angle"},
    .recipes =
        {
            {"ones", {[X] = {OP_DRAW_CONSTANT, 1}}, .simple = true},
            {"uniform"},
            {"outliers", {[X] = {OP_DRAW_OUTLIERS, 1, 2e5}}},
            {"octaves", {[X] = {OP_DRAW_OCTAVES, -40, 40}}},
        },
    .finish = fill_angles,
    .fixed =
        (const char *const[]){"n_tokens=1,n_heads=1,head_dim=2,pos=0", "n_tokens=1,n_heads=1,head_dim=8,pos=131071",
                              "n_tokens=3,n_heads=5,head_dim=6,pos=1", "n_tokens=1,n_heads=32,head_dim=128,pos=4095",
                              "n_tokens=67,n_heads=3,head_dim=80,pos=131005",
                              "n_tokens=5,n_heads=7,head_dim=64,pos=33,half_split=1",
                              "n_tokens=5,n_heads=3,head_dim=96,pos=777,n_rot=24",
                              "n_tokens=2,n_heads=2,head_dim=256,pos=8191,base=5e5,scaled=1:uniform",
                              "n_tokens=1025,n_heads=2,head_dim=8,pos=0:uniform", NULL},
    .bench = (const char *const[]){"n_tokens=1,n_heads=32,head_dim=128,pos=1000",
                                   "n_tokens=8192,n_heads=32,head_dim=128,pos=0", NULL},
    .cases = 200,
    .reference = rope,
    .length = "pos + n_tokens",
};
