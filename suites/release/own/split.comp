#version 450
// Softmax in two passes. The first leaves each row's maximum and sum in a scratch buffer.
layout(local_size_x = LOCAL) in;
layout(constant_id = 0) const uint cols = 1;

#include "split_buffers.glsl"

void main()
{
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows)
        return;
    uint first = row * cols;
#ifdef REDUCE
    float top = x[first] * scale;
    for (uint i = 1; i < cols; i++)
        top = max(top, x[first + i] * scale);
    float sum = 0;
    for (uint i = 0; i < cols; i++)
        sum += exp(x[first + i] * scale - top);
    totals[row] = vec2(top, sum * one);
#else
    for (uint i = 0; i < cols; i++)
        y[first + i] = exp(x[first + i] * scale - totals[row].x) / totals[row].y;
#endif
}
