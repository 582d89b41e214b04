#version 450
#include "gelu.glsl"
#include "overlap.glsl"

layout(push_constant) uniform Params
{
    uint pairs;
    float eps;
    uint gelu;
};
const uint row_length = K;
FRESH_INPUT(0, vec4, x);
INPUT(1, vec4, norm);
FRESH_OUTPUT(4, float, y);

#include "products.glsl"

MATRIX(2, gate, GATE_TYPE, pairs, K)
MATRIX(3, up, UP_TYPE, pairs, K)

void fetch(uint pair, uint index, out Held first, out Held second)
{
    first = gate(pair, index);
    second = up(pair, index);
}

vec2 multiply_held(uint pair, uint index, Held first, Held second)
{
    return vec2(gate_dot(first, index), up_dot(second, index));
}

vec2 prepare(uint pair)
{
    return vec2(0);
}

void finish(uint pair, vec2 products, vec2 unused)
{
    y[pair] = (gelu != 0 ? gelu_of(products.x) : products.x / (1 + exp(-products.x))) * products.y;
}

void main()
{
    multiply_pairs();
}
