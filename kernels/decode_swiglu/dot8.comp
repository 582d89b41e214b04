#version 450
#extension GL_EXT_integer_dot_product : require
#include "planes.glsl"
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint pairs;
    float eps;
};
const uint blocks = BLOCKS;
Q4_0_PLANES(2, gate)
Q4_0_PLANES(3, up)
OUTPUT(4, float, y);

#include "decode.glsl"

void fetch(uint pair, uint b, out q4_block first, out q4_block second)
{
    first = gate(pair, b);
    second = up(pair, b);
}

vec2 prepare(uint pair)
{
    return vec2(0);
}

void finish(uint pair, vec2 products, vec2 unused)
{
    y[pair] = products.x / (1 + exp(-products.x)) * products.y;
}
