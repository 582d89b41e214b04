#version 450
#include "portable.glsl"
#include "sigmoid.glsl"

INPUT(0, float, gate);
INPUT(1, float, up);
OUTPUT(2, float, y);
layout(push_constant) uniform Params
{
    uint rows, cols;
    uint gate_offset, gate_stride, up_offset, up_stride, y_offset, y_stride;
}
p;

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.rows)
        return;
    float g = gate[p.gate_offset + row * p.gate_stride + col];
    y[p.y_offset + row * p.y_stride + col] = g * sigmoid(g) * up[p.up_offset + row * p.up_stride + col];
}
