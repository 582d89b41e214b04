#include "op/data.h"

#include <string.h>

#include "base/memory.h"
#include "op/blocks.h"
#include "op/shape.h"
#include "op/tiling.h"

op_data *op_data_new(const op_shape *shape, GError **error)
{
    g_autoptr(op_data) data = g_new0(op_data, 1);
    data->shape = *shape;
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        data->extent[o] = op_shape_extent(shape, o);
        uint64_t bytes = data->extent[o].rows * data->extent[o].row_bytes;
        if (!bytes || !op_shape_reads(shape, o))
            continue;
        data->bytes[o] = memory_new(bytes, 1, shape->op->operands[o].name, error);
        if (!data->bytes[o])
            return NULL;
    }
    return g_steal_pointer(&data);
}

void op_data_free(op_data *data)
{
    for (int o = 0; data && o < OP_MAX_OPERANDS; o++)
        g_free(data->bytes[o]);
    g_free(data);
}

double op_data_get(const op_data *data, int operand, size_t index)
{
    return ref_load(data->extent[operand].type, data->bytes[operand], index);
}

void op_data_set(op_data *data, int operand, size_t index, double value)
{
    ref_store(data->extent[operand].type, data->bytes[operand], index, value);
}

void op_data_shift_row(op_data *data, int operand, uint64_t row, double addend)
{
    uint64_t cols = data->extent[operand].cols;
    for (uint64_t i = row * cols; i < (row + 1) * cols; i++)
        op_data_set(data, operand, i, op_data_get(data, operand, i) + addend);
}

/* Each call to the generator is a statement of its own: C leaves the order within an expression open. */
__attribute__((always_inline)) static inline double draw_one(op_draw draw, rng *r)
{
    if (draw.kind == OP_DRAW_CONSTANT)
        return draw.a;
    if (draw.kind == OP_DRAW_INTEGERS)
        return (double)rng_between(r, (int64_t)draw.a, (int64_t)draw.b);
    double unit = rng_unit(r);
    if (draw.kind == OP_DRAW_UNIFORM)
        return draw.a == 0 && draw.b == 0 ? 2 * unit - 1 : draw.a + unit * (draw.b - draw.a);
    double sign = rng_sign(r);
    if (draw.kind == OP_DRAW_OUTLIERS)
        return sign * (rng_below(r, 32) ? unit * draw.a : (1 + unit) / 2 * draw.b);
    int64_t whole = rng_between(r, (int64_t)draw.a, (int64_t)draw.b);
    if (draw.kind == OP_DRAW_SIGNED)
        return sign * (double)whole;
    return rng_below(r, 16) ? sign * ldexp(1 + unit, (int)whole) : 0;
}

double op_draw_one(op_draw draw, rng *r)
{
    return draw_one(draw, r);
}

static void store_finite(ref_type type, uint8_t *bytes, uint64_t index, double value)
{
    ref_store(type, bytes, index, type == REF_F16 ? CLAMP(value, -OP_LARGEST_F16, OP_LARGEST_F16) : value);
}

static void fill_block(op_draw draw, ref_type type, rng *r, uint8_t *block)
{
    const ref_format *format = &ref_formats[type];
    bool whole = draw.kind == OP_DRAW_INTEGERS || draw.kind == OP_DRAW_SIGNED;
    bool constant = draw.kind == OP_DRAW_CONSTANT;
    for (size_t i = 0; i < format->block_bytes; i += 8) {
        /* Nibbles of 9 make each Q4_0 weight equal to its scale. */
        uint64_t bits = GUINT64_TO_LE(constant ? 0x9999999999999999U : rng_next(r));
        memcpy(block + i, &bits, MIN(sizeof bits, format->block_bytes - i));
    }
    for (size_t s = 0; s < format->n_scales; s++) {
        double scale = constant ? draw.a : whole ? rng_sign(r) : op_draw_one(draw, r) / format->reach;
        store_finite(format->scale_type, block + format->scale_at[s], 0, scale);
    }
    op_spread spread = draw.kind == OP_DRAW_OCTAVES ? OP_SPREAD_ANY : OP_SPREAD_EVEN;
    op_blocks_spread(type, whole || constant ? OP_SPREAD_WHOLE : spread, block, 1);
}

void op_draw_fill(op_draw draw, ref_type type, uint64_t count, rng *r, uint8_t *bytes)
{
    if (type == REF_F32) { /* most of what a check draws */
        for (uint64_t i = 0; i < count; i++)
            memcpy(bytes + i * sizeof(float), &(float){(float)draw_one(draw, r)}, sizeof(float));
        return;
    }
    const ref_format *format = &ref_formats[type];
    for (uint64_t i = 0; i < count / format->block_values; i++)
        if (format->n_scales)
            fill_block(draw, type, r, bytes + i * format->block_bytes);
        else
            store_finite(type, bytes, i, op_draw_one(draw, r));
}

op_data *op_data_tile(const op_data *part, size_t period, const op_shape *shape, GError **error)
{
    op_data *data = op_data_new(shape, error);
    if (!data)
        return NULL;
    data->seed = part->seed;
    data->recipe = part->recipe;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (data->bytes[o])
            op_tile(period, op_block_of(data->bytes[o], &data->extent[o]),
                    op_block_of(part->bytes[o], &part->extent[o]));
    return data;
}

void op_data_fill(op_data *data, int operand, op_draw draw, rng *r)
{
    if (data->bytes[operand])
        op_draw_fill(draw, data->extent[operand].type, op_data_count(data, operand), r, data->bytes[operand]);
}
