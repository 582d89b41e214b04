/* A case's operands on the host. */
#pragma once

#include "op/case.h"

/* Zeroed inputs for a shape. Too large a shape is ERROR_UNSUPPORTED, with the size that it needs. */
op_data *op_data_new(const op_shape *shape, GError **error);

/* The inputs of a shape that repeat those of one period (tiling.h). */
op_data *op_data_tile(const op_data *part, size_t period, const op_shape *shape, GError **error);

void op_data_free(op_data *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_data, op_data_free)

/* One value of an operand of a plain type, by its dense index. */
double op_data_get(const op_data *data, int operand, size_t index);
void op_data_set(op_data *data, int operand, size_t index, double value);

void op_data_shift_row(op_data *data, int operand, uint64_t row, double addend);

/* The edge that its recipe tries. */
static inline op_edge op_data_edge(const op_data *data)
{
    return data->recipe ? data->recipe->edge : OP_EDGE_NONE;
}

static inline uint64_t op_data_count(const op_data *data, int operand)
{
    return data->extent[operand].rows * data->extent[operand].cols;
}

/* Fills `count` values of any type, a whole number of blocks. */
void op_draw_fill(op_draw draw, ref_type type, uint64_t count, rng *r, uint8_t *bytes);

/* Draws all values of an operand, unless it has no bytes. */
void op_data_fill(op_data *data, int operand, op_draw draw, rng *r);
double op_draw_one(op_draw draw, rng *r);
