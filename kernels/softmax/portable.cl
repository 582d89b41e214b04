#include "reduce.cl"

REDUCTION(group_max, float, max(a, b))
REDUCTION(group_sum, float, a + b)

kernel void softmax(global const float *x, global float *y, global const float *mask, uint cols, float scale,
                    uint masked, uint x_offset, uint x_stride, uint y_offset, uint y_stride, uint mask_offset,
                    uint mask_stride)
{
    local float parts[GROUP];
    size_t row = get_group_id(0);
    x += x_offset + row * x_stride;
    y += y_offset + row * y_stride;
    mask += mask_offset + row * mask_stride;

    // The scale's size is applied to differences alone: a rounded maximum, taken from a fused product, could overflow.
    float side = sign(scale), top = -FLT_MAX, total = 0;
    for (uint c = get_local_id(0); c < cols; c += GROUP)
        if (!masked || mask[c] == 0)
            top = max(top, side * x[c]);
    top = group_max(top, parts);
    for (uint c = get_local_id(0); c < cols; c += GROUP) {
        y[c] = !masked || mask[c] == 0 ? exp(fabs(scale) * (side * x[c] - top)) : 0;
        total += y[c];
    }
    total = group_sum(total, parts);
    for (uint c = get_local_id(0); c < cols; c += GROUP)
        y[c] = total == 0 ? 0 : y[c] / total;
}
