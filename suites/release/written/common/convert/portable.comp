#version 450
#include "portable.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, y);
layout(push_constant) uniform Params
{
    uint rows, cols, from, to;
    uint x_offset, x_stride, y_offset, y_stride;
}
p;

#include "convert.glsl"

void main()
{
    convert(p.from, p.to, p.y_offset);
}
