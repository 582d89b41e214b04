#include "op/blocks.h"

#include <math.h>

enum { E4M3_EXPONENTS = 16 };

/* Each exponent field of an FP8 block's values becomes its entry in `exponents`. NaN becomes the largest value. */
static void map_exponents(const uint8_t exponents[E4M3_EXPONENTS], uint8_t *block)
{
    const size_t end = ref_formats[REF_FP8_F32].block_bytes;
    for (size_t i = sizeof(float); i < end; i++) {
        uint8_t bits = (uint8_t)((block[i] & 0x87) | exponents[block[i] >> 3 & 15] << 3);
        block[i] = (bits & 0x7F) == 0x7F ? bits - 1 : bits;
    }
}

void op_blocks_spread(ref_type type, op_spread spread, uint8_t *blocks, uint64_t count)
{
    static const uint8_t exponents[][E4M3_EXPONENTS] = {
        [OP_SPREAD_EVEN] = {9, 11, 12, 13, 13, 14, 14, 14, 14, 15, 15, 15, 15, 15, 15, 15},
        [OP_SPREAD_WHOLE] = {10, 10, 10, 10, 11, 11, 11, 12, 13, 14, 10, 11, 12, 13, 14, 15},
        [OP_SPREAD_ANY] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    };
    size_t size = ref_formats[type].block_bytes;
    for (uint64_t b = 0; type == REF_FP8_F32 && b < count; b++)
        map_exponents(exponents[spread], blocks + b * size);
    for (uint64_t b = 0; type == REF_MXFP4 && spread == OP_SPREAD_WHOLE && b < count; b++) /* it has halves */
        ref_store(REF_E8M0, blocks + b * size, 0, 2 * ref_load(REF_E8M0, blocks + b * size, 0));
}

void op_blocks_make_extreme(const op_extent *extent, int top, uint8_t *rows)
{
    /* Subnormal in f32, subnormal when halved, the least that is neither; then ones that f16 or a signed byte lacks. */
    const int powers[] = {-127, -126, -125, -60, -25, 1, 17, top};
    static const uint8_t exponents[][E4M3_EXPONENTS] = {
        {0},
        {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1},
        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
        {15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15},
    };
    for (uint64_t at = 0; at < extent->rows * extent->row_bytes; at += ref_formats[extent->type].block_bytes) {
        uint64_t row = at / extent->row_bytes;
        if (extent->type == REF_MXFP4)
            ref_store(REF_E8M0, rows + at, 0, ldexp(1, powers[row % G_N_ELEMENTS(powers)]));
        if (extent->type == REF_FP8_F32)
            map_exponents(exponents[row % G_N_ELEMENTS(exponents)], rows + at);
    }
}

void op_blocks_plant_nans(const op_extent *extent, uint8_t *rows, rng *r)
{
    const size_t size = ref_formats[REF_FP8_F32].block_bytes;
    for (uint64_t at = 0; extent->type == REF_FP8_F32 && at < extent->rows * extent->row_bytes; at++)
        if (at % size >= sizeof(float) && rng_below(r, 4) == 0)
            rows[at] |= 0x7F;
}
