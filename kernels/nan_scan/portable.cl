#include "reduce.cl"
#include "values.cl"

REDUCTION(group_merge, uint2, (uint2)(a.x + b.x, min(a.y, b.y)))

kernel void nan_scan(global const void *x, global uint *count, global uint *first, uint cols, uint type, uint x_offset,
                     uint x_stride, uint count_offset, uint first_offset)
{
    local uint2 parts[GROUP];
    size_t row = get_group_id(0);
    uint2 found = (uint2)(0, UINT_MAX); // how many, and the first
    for (uint c = get_local_id(0); c < cols; c += GROUP)
        if (isnan(load(type, x, x_offset + row * x_stride + c)))
            found = (uint2)(found.x + 1, min(found.y, c));
    found = group_merge(found, parts);
    if (get_local_id(0) == 0) {
        count[count_offset + row] = found.x;
        first[first_offset + row] = found.y;
    }
}
