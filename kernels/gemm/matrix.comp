#version 450
/* A tile of y = W x for each workgroup, on weights in one of three layouts. */
#include "matrices.glsl"

layout(push_constant) uniform Params
{
    uint k, slots, n_tokens, m, y_offset, y_stride;
};
INPUT(1, uvec4, halves);
OUTPUT(2, float, y);
OUTPUT(2, vec4, y_vectors);

#if defined(IN_PLANES)
#include "matrix_planes.glsl"
#elif defined(TYPE_BLOCK)
#include "matrix_blocks.glsl"
#else
#include "matrix_split.glsl"
#endif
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
    return vec4(0);
}

void finish(uint matrix, uint token, uint row, vec4 products[1], vec4 unused)
{
    token += FIRST_TOKEN;
    row += FIRST_ROW;
    uint at = y_offset + token * y_stride + row;
    if (token >= n_tokens)
        return;
    if (row + 4 <= m && at % 4 == 0)
        y_vectors[at / 4] = products[0];
    else
        FOR_UNROLLED(uint i = 0; i < 4; i++)
            if (row + i < m)
                y[at + i] = products[0][i];
}

void main()
{
    multiply_tile(0, FIRST_TOKEN);
}
