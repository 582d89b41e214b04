#version 450
#include "matrices.glsl"

layout(push_constant) uniform Params
{
    uint k, slots, n_tokens, m, accumulate, biased;
};
INPUT(1, uvec4, halves);
OUTPUT(2, vec4, y);
INPUT(3, vec4, bias);

#include "matrix_split.glsl"
#define MATRICES 1
WEIGHTS(0, weights0, TYPE, m)

#include "matrix_tile.glsl"

#define FIRST_TOKEN (gl_WorkGroupID.x * TILE_TOKENS)
#define FIRST_ROW (gl_WorkGroupID.y * TILE_ROWS)

uint row_at(uint matrix, uint row)
{
    return min(FIRST_ROW + row, m - 1);
}

vec4 prepare(uint matrix, uint token, uint row)
{
    token += FIRST_TOKEN;
    row += FIRST_ROW;
    return accumulate != 0 && token < n_tokens && row < m ? y[(token * m + row) / 4] : vec4(0);
}

void finish(uint matrix, uint token, uint row, vec4 products[1], vec4 residual)
{
    token += FIRST_TOKEN;
    row += FIRST_ROW;
    if (token < n_tokens && row < m)
        y[(token * m + row) / 4] = (biased != 0 ? products[0] + bias[row / 4] : products[0]) + residual;
}

void main()
{
    multiply_tile(0, FIRST_TOKEN);
}
