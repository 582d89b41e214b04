#include "op/ops/edges.h"

uint64_t op_plant_minus_infinity(op_data *data, int operand, uint64_t row, uint64_t kept, rng *r)
{
    enum { AT_START, AT_END, SCATTERED, ALL_OTHERS, PATTERNS };
    uint64_t cols = data->extent[operand].cols, pattern = row % PATTERNS;
    uint64_t first = cols > kept ? 1 + rng_below(r, cols - kept) : 0;
    for (uint64_t c = 0; c < cols; c++) {
        bool is_planted[] = {
            [AT_START] = c<first, [AT_END] = c> first, [SCATTERED] = rng_below(r, 2), [ALL_OTHERS] = true};
        if (is_planted[pattern] && (c < first || c >= first + kept))
            op_data_set(data, operand, row * cols + c, -INFINITY);
    }
    return first;
}

void op_store_special(op_data *data, int operand, size_t index, bool nan, rng *r)
{
    ref_type type = data->extent[operand].type;
    uint64_t bit = rng_below(r, type == REF_F32 ? 23 : type == REF_F16 ? 10 : 7);
    op_data_set(data, operand, index, rng_sign(r) * INFINITY);
    data->bytes[operand][ref_bytes(type, index) + bit / 8] |= (uint8_t)(nan << bit % 8);
}
