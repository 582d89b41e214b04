#include "order.cl"
#include "reduce.cl"

REDUCTION(group_max, ulong, max(a, b))

kernel void argmax(global const float *x, global uint *index, uint cols, uint x_offset, uint x_stride,
                   uint index_offset)
{
    local ulong parts[GROUP];
    size_t row = get_group_id(0);
    ulong best = 0; // a key above its inverted column, so that the lower column wins a tie
    for (uint c = get_local_id(0); c < cols; c += GROUP)
        best = max(best, upsample(ordered(x[x_offset + row * x_stride + c]), ~c));
    best = group_max(best, parts);
    if (get_local_id(0) == 0)
        index[index_offset + row] = ~(uint)best;
}
