#version 450
#include "bindings.glsl"

layout(push_constant) uniform Params
{
    uint m, n_experts, first_id, x_each;
};
const uint row_length = K;
INPUT(1, uint, ids);
INPUT(2, vec4, x);
OUTPUT(3, float, y);

/* A workgroup serves one slot. It has nothing to do if that slot's expert is not in w. */
uint token = gl_WorkGroupID.z, slot = token * gl_NumWorkGroups.y + gl_WorkGroupID.y;
uint expert = ids[slot] - first_id, pairs = expert < n_experts ? (m + 1) / 2 : 0;

#define X_AT(i) x[(x_each != 0 ? slot : token) * (K / 4) + (i)]
#include "products.glsl"

MATRIX(0, experts, TYPE, n_experts *m, K)
#define w(row, index) experts(expert *m + (row), index)
#define w_dot experts_dot

#include "neighbours.glsl"

vec2 prepare(uint pair)
{
    return vec2(0);
}

void finish(uint pair, vec2 products, vec2 unused)
{
    y[slot * m + rows_of(pair).x] = products.x;
    y[slot * m + rows_of(pair).y] = products.y;
}
