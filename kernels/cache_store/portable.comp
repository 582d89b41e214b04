#version 450
#include "portable.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, y); // the cache
layout(binding = 2, std140) uniform Params
{
    uint rows, cols, pos, type;
    uint x_offset, x_stride, y_offset, y_stride;
}
p;

#include "convert.glsl"

void main()
{
    convert(TYPE_F32, p.type, p.y_offset + p.pos * p.y_stride);
}
