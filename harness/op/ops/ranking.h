/* What the ops share that rank the values of a row. Their first operand holds the rows. */
#pragma once

#include "op/ops/edges.h"
#include "op/ops/rows.h"

enum { X };

/* Gives each zero a random sign. The two zeros are equal, so they tie. */
static inline void op_sign_zeros(op_data *data, rng *r)
{
    for (size_t i = 0; i < op_count_values(&data->shape); i++)
        if (op_data_get(data, X, i) == 0)
            op_data_set(data, X, i, rng_sign(r) * 0.0);
}

/* For an op that finds the largest values. Its own functions plant the values that three of the recipes are named for.
 */
/* clang-format off */
#define OP_LARGEST_RECIPES(peaks, nans, minus_infinities)                                                              \
    {"flat", .draw = {[X] = CONSTANT(1)}},                                                                             \
    {"uniform"},                                                                                                       \
    {"peaks", .finish = (peaks)},                                                                                      \
    {"ties", .draw = {[X] = INTEGERS(-40, 0)}, .finish = op_sign_zeros},                                               \
    {"close", .draw = {[X] = UNIFORM(1e5, 100001)}},                                                                   \
    {"abyss", .draw = {[X] = UNIFORM(-1e18, -1e17)}},                                                                  \
    {"nan", .finish = (nans)},                                                                                         \
    {"minus_infinity", .finish = (minus_infinities), .edge = OP_EDGE_MINUS_INFINITY},                                  \
    DIAGONAL(2),                                                                                                       \
    TILED()
/* clang-format on */
