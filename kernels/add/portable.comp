#version 450
#include "portable.glsl"

INPUT(0, float, a);
INPUT(1, float, b);
OUTPUT(2, float, y);
layout(push_constant) uniform Params
{
    uint rows, cols;
    uint a_offset, a_stride, b_offset, b_stride, y_offset, y_stride; // b_stride is 0 to broadcast
}
p;

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row < p.rows)
        y[p.y_offset + row * p.y_stride + col] =
            a[p.a_offset + row * p.a_stride + col] + b[p.b_offset + row * p.b_stride + col];
}
