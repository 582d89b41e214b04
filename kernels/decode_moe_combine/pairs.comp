#version 450
#include "bindings.glsl"

layout(push_constant) uniform Params
{
    uint pairs, m, n_experts, accumulate, biased;
};
const uint row_length = N_USED * K;
INPUT(0, vec4, x);
INPUT(2, uint, ids);
INPUT(3, float, weight);
OUTPUT(4, float, y);
INPUT(5, float, bias);

#include "products.glsl"

MATRIX(1, experts, TYPE, n_experts *m, K)

/* The chosen experts' matrices lie side by side as one, so short rows leave no lane idle. */
const uint EXPERT_UNITS = K / UNIT;

Held w(uint row, uint index)
{
    return experts(ids[index / EXPERT_UNITS] * m + row, index % EXPERT_UNITS);
}

float w_dot(Held bits, uint index)
{
    return weight[index / EXPERT_UNITS] * experts_dot(bits, index);
}

#include "neighbours.glsl"

vec2 prepare(uint pair)
{
    uvec2 rows = rows_of(pair);
    vec2 sums = accumulate != 0 ? vec2(y[rows.x], y[rows.y]) : vec2(0);
    if (biased != 0)
        FOR_UNROLLED(uint s = 0; s < N_USED; s++)
            sums += weight[s] * vec2(bias[ids[s] * m + rows.x], bias[ids[s] * m + rows.y]);
    return sums;
}

void finish(uint pair, vec2 products, vec2 prepared)
{
    y[rows_of(pair).x] = prepared.x + products.x;
    y[rows_of(pair).y] = prepared.y + products.y;
}
