#version 450
/* A tile of one expert's rows and of its group's tokens for each workgroup. */
layout(push_constant) uniform Params
{
    uint k, m, n_experts, slots, x_sharers, y_offset, y_stride;
};
#include "matrix_split.glsl"
#define ALL_ROWS (n_experts * m)
WEIGHTS(4, weights0, TYPE, ALL_ROWS)

#include "expert_tile.glsl"

vec4 combine(uint expert, uint row, vec4 products[1])
{
    return products[0];
}
