#version 450
#include "matmul_tile.glsl"

INPUT(0, uint, w);
INPUT(1, float, x);
OUTPUT(2, float, y);
layout(push_constant) uniform Params
{
    uint m, k;
    uint w_offset, w_stride, x_offset, y_offset;
}
p;

#define TOKENS 1u
#include "matmul.glsl"

void main()
{
    uint first_row = group_index() * ROWS, row = first_row + lane();
    if (first_row >= p.m)
        return;
    multiply(p.w_offset, first_row, uvec4(p.x_offset));
    if (lane() < ROWS && row < p.m)
        y[p.y_offset + row] = product(0u, lane());
}
