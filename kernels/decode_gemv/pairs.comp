#version 450
#include "overlap.glsl"

layout(push_constant) uniform Params
{
    uint pairs;
    float eps;
    uint m, accumulate, biased;
};
const uint row_length = K;
FRESH_INPUT(0, vec4, x);
INPUT(1, vec4, norm);
FRESH_OUTPUT(3, float, y);
INPUT(4, float, bias);

#define Prepared vec4
#include "products.glsl"

MATRIX(2, w, TYPE, m, K)

#include "neighbours.glsl"

vec4 prepare(uint pair)
{
    uvec2 rows = rows_of(pair);
    return vec4(biased != 0 ? vec2(bias[rows.x], bias[rows.y]) : vec2(0),
                accumulate != 0 ? vec2(y[rows.x], y[rows.y]) : vec2(0));
}

void finish(uint pair, vec2 products, vec4 terms)
{
    vec2 sums = products + terms.xy + terms.zw;
    y[rows_of(pair).x] = sums.x;
    y[rows_of(pair).y] = sums.y;
}
