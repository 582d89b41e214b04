#version 450
#include "gelu.glsl"
#include "matrices.glsl"

layout(push_constant) uniform Params
{
    uint k, slots, n_tokens, m;
};
INPUT(2, uvec4, halves);
OUTPUT(3, vec4, y);

#include "matrix_split.glsl"
#define MATRICES 2
WEIGHTS(0, weights0, TYPE, m)
WEIGHTS(1, weights1, TYPE, m)

#include "matrix_tile.glsl"

#define FIRST_TOKEN (gl_WorkGroupID.x * TILE_TOKENS)
#define FIRST_ROW (gl_WorkGroupID.y * TILE_ROWS)

uint row_at(uint matrix, uint row)
{
    return min(FIRST_ROW + row, m - 1);
}

vec4 prepare(uint matrix, uint token, uint row)
{
    return vec4(0);
}

void finish(uint matrix, uint token, uint row, vec4 products[2], vec4 unused)
{
    token += FIRST_TOKEN;
    row += FIRST_ROW;
    vec4 gated = products[0];
    FOR_UNROLLED(uint i = 0; i < 4; i++)
        gated[i] = GELU != 0 ? gelu_of(gated[i]) : gated[i] * sigmoid(gated[i]);
    if (token < n_tokens && row < m)
        y[(token * m + row) / 4] = gated * products[1];
}

void main()
{
    multiply_tile(0, FIRST_TOKEN);
}
