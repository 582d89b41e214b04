/* Recipes for the first operand of an op that divides by a row's length. */
#pragma once

#include "op/ops/rows.h"

enum { X };

/* The bound grows with a row's length. This zeroes most of a long row, though never its ends, so that each of the
 * remaining terms is larger than the bound. */
static inline void op_thin_rows(op_data *data, rng *r)
{
    uint64_t cols = data->extent[X].cols;
    double share = 0x1p18 / ((double)cols * (double)cols);
    for (size_t i = 0; i < op_count_values(&data->shape); i++)
        if (rng_unit(r) >= share && i % cols != 0 && i % cols != cols - 1)
            op_data_set(data, X, i, 0);
}

/* Each row has a magnitude of its own, and one in eight is all zeros. */
static inline void op_scale_rows(op_data *data, rng *r)
{
    uint64_t cols = data->extent[X].cols;
    for (uint64_t row = 0; row < data->extent[X].rows; row++) {
        double size = op_draw_one((op_draw)OCTAVES(-20, 20), r);
        size = rng_below(r, 16) ? size : 0;
        for (uint64_t i = row * cols; i < (row + 1) * cols; i++)
            op_data_set(data, X, i, op_data_get(data, X, i) * size);
    }
}
