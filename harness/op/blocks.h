/* A block of weights is drawn as random bytes and chosen scales. These finish it for the formats whose weights are
 * floats themselves, MXFP4 and FP8, and leave all others alone. */
#pragma once

#include "op/op.h"

typedef enum {
    OP_SPREAD_EVEN,  /* about uniform up to the format's reach, as random integers are */
    OP_SPREAD_WHOLE, /* whole numbers, if the scales are */
    OP_SPREAD_ANY,   /* any finite value that the format has */
} op_spread;

void op_blocks_spread(ref_type type, op_spread spread, uint8_t *blocks, uint64_t count);

/* Gives each dense row one end of the format's range, so that no larger weight hides it in a sum: E8M0 scales from the
 * least up to 2^`top`, or E4M3 values that are subnormal or of the highest exponent. */
void op_blocks_make_extreme(const op_extent *extent, int top, uint8_t *rows);

/* Turns a quarter of the values of dense E4M3 rows into NaN, of either sign. No other block format has a code for it.
 */
void op_blocks_plant_nans(const op_extent *extent, uint8_t *rows, rng *r);
