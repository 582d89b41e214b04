#version 450
#include "portable.glsl"

OUTPUT(0, float, y);
layout(push_constant) uniform Params
{
    uint rows, cols;
    float value;
    uint y_offset, y_stride;
}
p;

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row < p.rows)
        y[p.y_offset + row * p.y_stride + col] = p.value;
}
