/* The mask of softmax and attention: 0 where a score counts, minus infinity where it does not. */
#pragma once

#include "op/data.h"

/* Rows take turns at random: scattered, a masked start, a masked end, one survivor, and wholly masked. */
static inline void op_fill_mask(op_data *data, int operand, rng *r)
{
    const op_extent *extent = &data->extent[operand];
    for (uint64_t row = 0; row < extent->rows; row++) {
        uint64_t kind = rng_below(r, 8), edge = rng_below(r, extent->cols);
        for (uint64_t c = 0; c < extent->cols; c++) {
            bool hidden[] = {c<edge, c> edge, c != edge, true, rng_below(r, 2)};
            op_data_set(data, operand, row * extent->cols + c, hidden[MIN(kind, 4)] ? -INFINITY : 0);
        }
    }
}
