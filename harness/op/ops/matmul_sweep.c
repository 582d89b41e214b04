/* Products with narrow sums. Their launches have whole numbers whose S, in any legal factoring, stays exact in the
 * declared type. */
#include <string.h>

#include "base/memory.h"
#include "op/blocks.h"
#include "op/ops/matmul.h"
#include "op/ops/rows.h"
#include "op/shape.h"

enum { W };
enum { SUM };
enum { BLOCKS = 16, MOST_BLOCK_BYTES = 2 * REF_LARGEST_BLOCK, MOST_WIDE_TERMS = 3 };

/* The bytes of a block that are whole factors, and would make its weights large or 0. They keep only the bits of
 * `keep`, and gain those of `set`. */
static const struct {
    ref_type type;
    uint8_t at, count, keep, set;
} factors[] = {
    {REF_Q8_0, .at = 2, .count = 32, .keep = 3, .set = 1},
    {REF_Q8_F32, .at = 4, .count = 32, .keep = 3, .set = 1},
    {REF_Q4_K, .at = 4, .count = 8, .set = 1},
    {REF_Q5_K, .at = 4, .count = 8, .set = 1},
    {REF_Q6_K, .at = 192, .count = 16, .set = 1},
    {REF_Q3_K, .at = 0, .count = 32},
    {REF_Q3_K, .at = 104, .count = 4, .set = 0xAA},
    {REF_IQ4_NL, .at = 2, .count = 16, .keep = 0x33, .set = 0x88},
    {REF_IQ4_XS, .at = 2, .count = 2, .set = 0xAA},
    {REF_IQ4_XS, .at = 4, .count = 4, .set = 0x11},
    {REF_IQ4_XS, .at = 8, .count = 128, .keep = 0x33, .set = 0x88},
};

/* Blocks of weights to choose from. A plain type's block is one value. */
typedef struct {
    const ref_format *format;
    uint8_t blocks[BLOCKS][MOST_BLOCK_BYTES];
    uint64_t largest; /* of the weights' magnitudes */
} palette;

/* Nibbles of 1 to 3 keep weights small and away from 0. A second scale has the sign that adds to the first's part. */
static void draw_block(ref_type type, rng *r, uint8_t *block)
{
    const ref_format *format = &ref_formats[type];
    for (size_t i = 0; i < format->block_bytes; i++) {
        int64_t low = rng_between(r, 1, 3);
        block[i] = (uint8_t)(low | rng_between(r, 1, 3) << 4);
    }
    for (size_t f = 0; f < G_N_ELEMENTS(factors); f++)
        for (size_t i = 0; factors[f].type == type && i < factors[f].count; i++)
            block[factors[f].at + i] = (block[factors[f].at + i] & factors[f].keep) | factors[f].set;
    bool adds_minimum = type == REF_Q4_1 || type == REF_Q5_1;
    double sign = rng_sign(r);
    if (format->n_scales == 0)
        ref_store(type, block, 0, sign);
    for (size_t s = 0; s < format->n_scales; s++)
        ref_store(format->scale_type, block + format->scale_at[s], 0, s > 0 && !adds_minimum ? -sign : sign);
    op_blocks_spread(type, OP_SPREAD_WHOLE, block, 1);
}

static void measure(palette *p)
{
    double values[REF_LARGEST_BLOCK], magnitudes[REF_LARGEST_BLOCK];
    for (size_t b = 0; b < BLOCKS; b++) {
        p->format->decode(p->blocks[b], 1, values, magnitudes);
        for (size_t i = 0; i < p->format->block_values; i++)
            p->largest = MAX(p->largest, (uint64_t)magnitudes[i]);
    }
}

static void multiply(ref_type type, uint8_t *number, double factor)
{
    ref_store(type, number, 0, ref_load(type, number, 0) * factor);
}

/* Scales the weights by whole numbers, to at most `most`. */
static void enlarge(palette *p, ref_type type, uint64_t most, rng *r)
{
    int64_t room = (int64_t)MAX(most / p->largest, 1);
    for (size_t b = 0; b < BLOCKS; b++) {
        double factor = (double)rng_between(r, (room + 1) / 2, room);
        if (p->format->scale_type == REF_E8M0)
            factor = ldexp(1, ilogb(factor));
        if (p->format->n_scales == 0)
            multiply(type, p->blocks[b], factor);
        for (size_t s = 0; s < p->format->n_scales; s++)
            multiply(p->format->scale_type, p->blocks[b] + p->format->scale_at[s], factor);
    }
    measure(p);
}

/* Every `every`th block of a row, from `first`. The others stay 0, scales and all. */
static void place_blocks(op_sweep *s, const palette *p, uint64_t row, uint64_t first, uint64_t every)
{
    uint64_t row_bytes = s->data->extent[W].row_bytes, bytes = p->format->block_bytes;
    for (uint64_t at = first * bytes; at < row_bytes; at += every * bytes)
        memcpy(s->data->bytes[W] + row * row_bytes + at, p->blocks[rng_below(s->r, BLOCKS)], bytes);
}

/* A few products that need all the declared bits, in the weights or in the activations. */
static void fill_bits(op_sweep *s, palette *p, int x, uint64_t exact)
{
    const op_extent *w = &s->data->extent[W];
    const ref_rounding *rounding = s->contract->operand_rounding;
    uint64_t terms = 1 + rng_below(s->r, CLAMP(exact / p->largest, 1, MOST_WIDE_TERMS));
    if (rng_below(s->r, 2))
        enlarge(p, w->type, MIN(exact / terms, op_exact_up_to(op_narrow_unit(rounding[W]))), s->r);
    terms = CLAMP(exact / p->largest, 1, terms);
    uint64_t most = CLAMP(exact / p->largest / terms, 1, op_exact_up_to(op_narrow_unit(rounding[x])));
    op_draw draw = SIGNED((double)ceil_div(most, 2), (double)most);
    for (uint64_t row = 0; row < w->rows; row++)
        place_blocks(s, p, row, 0, 1);
    for (uint64_t i = 0; i < s->data->extent[x].rows * terms; i++) {
        uint64_t at = i / terms * w->cols + op_draw_place(s->r, w->cols);
        op_data_set(s->data, x, at, op_draw_one(draw, s->r));
    }
}

/* The palette leaves most bits of a format at 0. These weights have any bits, and x keeps one phase of a block. */
static void fill_any_weights(op_sweep *s, int x, uint64_t phases)
{
    const op_extent *w = &s->data->extent[W];
    uint64_t block = ref_formats[w->type].block_values;
    op_draw_fill((op_draw)INTEGERS(-128, 127), w->type, op_data_count(s->data, W), s->r, s->data->bytes[W]);
    for (uint64_t row = 0; row < s->data->extent[x].rows; row++)
        for (uint64_t c = (s->start + s->launch + row) % phases; c < block; c += phases) {
            uint64_t at = row * w->cols + op_draw_place(s->r, w->cols / block) * block + c;
            op_data_set(s->data, x, at, rng_sign(s->r) / (s->data->extent[x].type == REF_I8 ? 1 : 4));
        }
}

static bool wants_subnormal_weights(const op_sweep *s)
{
    ref_type type = s->data->extent[W].type;
    bool has_halves = type == REF_F16 || (ref_formats[type].n_scales && ref_formats[type].scale_type == REF_F16);
    return has_halves && s->recipe && g_str_equal(s->recipe->name, "tiny");
}

/* The recipe's own products all underflow. Here one activation lifts each subnormal weight into the range of f16. */
static void fill_subnormal_weights(op_sweep *s, int x)
{
    const op_extent *w = &s->data->extent[W];
    const ref_format *format = &ref_formats[w->type];
    op_draw_fill((op_draw)SIGNED(1, 1), w->type, op_data_count(s->data, W), s->r, s->data->bytes[W]);
    for (uint64_t at = 0; at < w->rows * w->row_bytes; at += format->block_bytes)
        for (size_t i = 0; i < MAX(format->n_scales, 1); i++)
            multiply(REF_F16, s->data->bytes[W] + at + format->scale_at[i],
                     (double)rng_between(s->r, 512, 1023) * 0x1p-24);
    for (uint64_t row = 0; row < s->data->extent[x].rows; row++)
        op_data_set(s->data, x, row * w->cols + op_draw_place(s->r, w->cols), 64);
    s->data->sparse.absolute = 0x1p-12; /* what a few flushed sums lose */
}

/* How a case moves at most `terms` products of each sum. Rows differ in the blocks that they keep. Where even one block
 * has too many terms, x thins it, in `phases`. */
typedef struct {
    uint64_t rows, phases, groups;
    op_sweep rounds; /* counts launches of all the phases as one */
} schedule;

static schedule plan_moves(const op_sweep *s, uint64_t terms)
{
    const op_extent *w = &s->data->extent[W];
    uint64_t block = ref_formats[w->type].block_values;
    schedule plan = {
        .rows = op_size(&s->data->shape, op_find_variable(s->contract->op, "m", NULL)),
        .phases = ceil_div(block, terms),
        .rounds = {.start = s->start},
    };
    plan.groups = op_sweep_rows(&plan.rounds, plan.rows, w->cols / block, terms / ceil_div(block, plan.phases));
    return plan;
}

/* Moves count from 1. */
static void move_terms(op_sweep *s, const palette *p, int x, schedule plan, uint64_t move, double size)
{
    const op_extent *w = &s->data->extent[W];
    plan.rounds.launch = ceil_div(move, plan.phases);
    for (uint64_t row = 0; row < w->rows; row++)
        place_blocks(s, p, row, op_sweep_group(&plan.rounds, plan.rows, plan.groups, row), plan.groups);
    for (uint64_t i = 0; i < op_data_count(s->data, x); i++)
        if ((i % p->format->block_values + i / w->cols + s->start + move) % plan.phases == 0)
            op_data_set(s->data, x, i, size * rng_sign(s->r));
}

/* The launches of a case must agree on their schedule, so they share a palette. */
static void draw_palette(palette *p, ref_type type, uint64_t seed)
{
    rng r = rng_stream(seed, "palette");
    p->format = &ref_formats[type];
    for (size_t b = 0; b < BLOCKS; b++)
        draw_block(type, &r, p->blocks[b]);
    measure(p);
}

static bool quantises(const op_contract *contract)
{
    return ref_rounds_to_int8(MAX(op_contract_coarsest(contract, true), op_contract_coarsest(contract, false)));
}

static void fill_products(op_sweep *s, int x)
{
    ref_type type = s->data->extent[W].type;
    palette p = {0};
    draw_palette(&p, type, s->start);
    double unit = op_narrow_unit_inside(s->contract);
    /* Only 127 comes through int8 as it is. In a narrow type, sums of its multiples get few terms and a bound. */
    bool x_in_int8 = ref_rounds_to_int8(s->contract->operand_rounding[x]);
    bool wide_sums = x_in_int8 && op_contract_coarsest(s->contract, false) < REF_ROUND_TF32 &&
                     !ref_rounds_to_int8(s->contract->operand_rounding[W]);
    uint64_t exact = wide_sums ? 1 << 16 : op_exact_up_to(unit);
    bool is_exact = (wide_sums || !quantises(s->contract)) && p.largest <= exact;
    uint64_t terms = is_exact ? exact / p.largest : op_few_terms(unit, 8), any_terms = op_few_terms(unit, 3);
    uint64_t any_phases = p.format->n_scales || type == REF_I8 ? ceil_div(p.format->block_values, any_terms) : 0;
    schedule plan = plan_moves(s, terms);
    s->needed = any_phases + plan.rounds.needed * plan.phases;
    s->useful = any_phases + plan.rounds.useful * plan.phases;

    double size = wide_sums || (x_in_int8 && 127 * p.largest * terms < 1 << 15) ? 127 : 1;
    if (s->launch == 0 && wants_subnormal_weights(s)) {
        fill_subnormal_weights(s, x);
        is_exact = false;
        terms = 1;
    } else if (s->launch == 0 && is_exact && !x_in_int8) {
        fill_bits(s, &p, x, exact);
    } else if (s->launch == 0 || s->launch > any_phases) {
        move_terms(s, &p, x, plan, s->launch ? s->launch - any_phases : 1, size);
    } else {
        fill_any_weights(s, x, any_phases);
        is_exact = false;
        terms = any_terms;
    }
    s->data->sparse.step = is_exact ? size : 0;
    s->data->sparse.relative = is_exact ? 0 : ref_compound(unit, (double)terms + 8);
}

void op_sweep_matmul(op_sweep *s)
{
    op_data *data = s->data;
    int x = op_find_operand(data->shape.op, "x", NULL);
    x = x < 0 ? op_find_operand(data->shape.op, "q", NULL) : x;
    for (int o = W + 1; o < OP_MAX_OPERANDS; o++)
        if (o != x && data->bytes[o])
            op_draw_fill((op_draw)SIGNED(1, 1), data->extent[o].type, op_data_count(data, o), s->r, data->bytes[o]);
    fill_products(s, x);
    if (data->shape.op->finish)
        data->shape.op->finish(data, s->r);
}

void op_allow_unscaled_sums(const op_call *call, const ref_value *row_scales)
{
    const ref_matrix *w = &call->packed[W];
    const ref_format *format = &ref_formats[w->type];
    if (call->site[SUM] != REF_ROUND_F16 || !(format->n_scales || row_scales))
        return;
    int x = op_find_operand(call->shape->op, "x", NULL), y = op_find_operand(call->shape->op, "y", NULL);
    op_extent in = op_shape_extent(call->shape, x), out = op_shape_extent(call->shape, y);
    uint64_t span = row_scales ? in.cols : format->block_values;
    double largest = 0;
    for (uint64_t at = 0; at < in.rows * in.cols; at += span) {
        double sum = 0;
        for (uint64_t i = at; i < at + span; i++)
            sum += fabs(call->in[x][i].value);
        largest = MAX(largest, sum);
    }
    /* Rounding may double a sum. */
    bool overflows = 2 * largest * (row_scales ? 128 : 3 * format->reach) > 65504;
    for (uint64_t i = 0; i < out.rows * out.cols; i++) {
        double flushed = row_scales ? 0x1p-14 * (double)in.cols * fabs(row_scales[i % out.cols].value) : 0;
        call->out[y][i].bound += overflows ? INFINITY : flushed;
    }
}
