#version 450
#extension GL_EXT_integer_dot_product : require
#include "planes.glsl"
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint pairs;
    float eps;
    uint m, accumulate;
};
const uint blocks = BLOCKS;
Q4_0_PLANES(2, w)
OUTPUT(3, float, y);

#include "decode.glsl"

/* With an odd m, the last pair is one row twice. */
uvec2 rows_of(uint pair)
{
    return uvec2(2 * pair, min(2 * pair + 1, m - 1));
}

void fetch(uint pair, uint b, out q4_block first, out q4_block second)
{
    first = w(rows_of(pair).x, b);
    second = w(rows_of(pair).y, b);
}

vec2 prepare(uint pair)
{
    return accumulate != 0 ? vec2(y[rows_of(pair).x], y[rows_of(pair).y]) : vec2(0);
}

void finish(uint pair, vec2 products, vec2 prior)
{
    y[rows_of(pair).x] = prior.x + products.x;
    y[rows_of(pair).y] = prior.y + products.y;
}
