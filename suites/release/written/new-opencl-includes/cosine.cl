#include "reduce.cl"

REDUCTION(group_sum, float4, a + b)

kernel void cosine(global const float *a, global const float *b, global float *y, uint cols, uint a_offset,
                   uint a_stride, uint b_offset, uint b_stride, uint y_offset)
{
    local float4 parts[GROUP];
    size_t row = get_group_id(0);
    float4 sums = 0;
    for (uint c = get_local_id(0); c < cols; c += GROUP) {
        float2 pair = (float2)(a[a_offset + row * a_stride + c], b[b_offset + row * b_stride + c]);
        sums.xyz += pair.xyx * pair.xyy;
    }
    sums = group_sum(sums, parts);
    if (get_local_id(0) == 0)
        y[y_offset + row] = sums.x == 0 || sums.y == 0 ? 0 : sums.z * rsqrt(sums.x) * rsqrt(sums.y);
}
