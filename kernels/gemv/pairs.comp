#version 450
#include "bindings.glsl"

layout(push_constant) uniform Params
{
    uint pairs, m;
};
const uint row_length = K;
INPUT(1, vec4, x);
OUTPUT(2, float, y);

#include "products.glsl"

MATRIX(0, w, TYPE, m, K)

#include "neighbours.glsl"

vec2 prepare(uint pair)
{
    return vec2(0);
}

void finish(uint pair, vec2 products, vec2 unused)
{
    y[rows_of(pair).x] = products.x;
    y[rows_of(pair).y] = products.y;
}
