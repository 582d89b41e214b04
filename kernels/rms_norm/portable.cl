#include "reduce.cl"

REDUCTION(group_sum, float, a + b)

kernel void rms_norm(global const float *x, global const float *weight, global float *y, uint cols, float eps,
                     uint x_offset, uint x_stride, uint weight_offset, uint y_offset, uint y_stride)
{
    local float parts[GROUP];
    size_t row = get_group_id(0);
    x += x_offset + row * x_stride;
    float squares = 0;
    for (uint c = get_local_id(0); c < cols; c += GROUP)
        squares += x[c] * x[c];
    float gain = rsqrt(group_sum(squares, parts) / cols + eps);
    for (uint c = get_local_id(0); c < cols; c += GROUP)
        y[y_offset + row * y_stride + c] = x[c] * gain * weight[weight_offset + c];
}
