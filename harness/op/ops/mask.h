/* The mask of softmax and attention: 0 where a score counts, minus infinity where it does not. An additive one may hold
 * finite values too. */
#pragma once

#include "op/ops/notation.h"

/* Fills the operand that is called mask. Each row gets one of the patterns at random. */
static inline void op_fill_mask(op_data *data, rng *r)
{
    enum { HIDE_START, HIDE_END, HIDE_ALL_BUT_ONE, HIDE_ALL, HIDE_SCATTERED };
    int mask = op_find_operand(data->shape.op, "mask", NULL);
    const op_extent *extent = &data->extent[mask];
    for (uint64_t row = 0; row < extent->rows; row++) {
        uint64_t pattern = rng_below(r, 8);
        uint64_t edge = rng_below(r, extent->cols);
        for (uint64_t c = 0; c < extent->cols; c++) {
            bool hidden[] = {[HIDE_START] = (c < edge),
                             [HIDE_END] = (c > edge),
                             [HIDE_ALL_BUT_ONE] = (c != edge),
                             [HIDE_ALL] = true,
                             [HIDE_SCATTERED] = rng_below(r, 2)};
            op_data_set(data, mask, row * extent->cols + c, hidden[MIN(pattern, HIDE_SCATTERED)] ? -INFINITY : 0);
        }
    }
}

/* Whether a recipe relies on equal weights, or on a few that stand out, so that nothing may be added to its scores. */
static inline bool op_needs_plain_scores(const op_data *data)
{
    return data->recipe && (data->recipe->step || data->recipe->witness);
}

/* Gives each row of a filled mask finite values, in one of several patterns. All lie well within the range of f16. */
static inline void op_add_to_mask(op_data *data, int mask, rng *r)
{
    enum { RAISED, DISTANCES, FINITE_HIDING, SPARSE, SMALL };
    const op_extent *extent = &data->extent[mask];
    for (uint64_t row = 0; !op_needs_plain_scores(data) && row < extent->rows; row++) {
        uint64_t pattern = rng_below(r, 8);
        uint64_t place = rng_below(r, extent->cols);
        for (uint64_t c = 0; c < extent->cols; c++) {
            double small = op_draw_one((op_draw)UNIFORM(-4, 4), r);
            double shown[] = {[RAISED] = 100 + small,
                              [DISTANCES] = -MIN(fabs((double)place - (double)c), 3e4),
                              [FINITE_HIDING] = 0,
                              [SPARSE] = c == place ? 4 : 0,
                              [SMALL] = small};
            double hidden = pattern == FINITE_HIDING ? -1e4 : -INFINITY;
            size_t at = row * extent->cols + c;
            op_data_set(data, mask, at, op_data_get(data, mask, at) == 0 ? shown[MIN(pattern, SMALL)] : hidden);
        }
    }
}

/* Whether a mask hides all of `count` places. An absent one hides none. */
static inline bool op_mask_hides_all(const ref_value *mask, size_t count)
{
    for (size_t i = 0; mask && i < count; i++)
        if (mask[i].value != -INFINITY)
            return false;
    return mask != NULL;
}
