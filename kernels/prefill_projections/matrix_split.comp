#version 450
#include "matrices.glsl"

layout(push_constant) uniform Params
{
    uint k, slots, n_tokens, q_rows, kv_rows, biased;
};
INPUT(3, uvec4, halves);
OUTPUT(4, vec4, query);
OUTPUT(5, vec4, key);
OUTPUT(6, vec4, value);
INPUT(7, vec4, bq);
INPUT(8, vec4, bk);
INPUT(9, vec4, bv);

#include "matrix_split.glsl"
#define MATRICES 3
WEIGHTS(0, weights0, Q_TYPE, q_rows)
WEIGHTS(1, weights1, K_TYPE, kv_rows)
WEIGHTS(2, weights2, V_TYPE, kv_rows)

#include "matrix_tile.glsl"

const uint Q = 0, K = 1, V = 2;
#define FIRST_TOKEN (gl_WorkGroupID.x * TILE_TOKENS)

uint rows_of(uint matrix)
{
    return matrix == Q ? q_rows : kv_rows;
}

/* V's tiles come first, since its format is often the dearest. Then K's, and then Q's. */
uint first_tile(uint matrix)
{
    return (V - matrix) * ((kv_rows + TILE_ROWS - 1) / TILE_ROWS);
}

uint first_row(uint matrix)
{
    return (gl_WorkGroupID.y - first_tile(matrix)) * TILE_ROWS;
}

uint row_at(uint matrix, uint row)
{
    return min(first_row(matrix) + row, rows_of(matrix) - 1);
}

vec4 prepare(uint matrix, uint token, uint row)
{
    uint at = row_at(matrix, row) / 4;
    return biased == 0 ? vec4(0) : matrix == Q ? bq[at] : matrix == K ? bk[at] : bv[at];
}

void finish(uint matrix, uint token, uint row, vec4 products[1], vec4 bias)
{
    token += FIRST_TOKEN;
    row += first_row(matrix);
    uint at = (token * rows_of(matrix) + row) / 4;
    if (token >= n_tokens || row >= rows_of(matrix))
        return;
    if (matrix == Q)
        query[at] = products[0] + bias;
    else if (matrix == K)
        key[at] = products[0] + bias;
    else
        value[at] = products[0] + bias;
}

void main()
{
    if (gl_WorkGroupID.y >= first_tile(Q))
        multiply_tile(Q, FIRST_TOKEN);
    else if (gl_WorkGroupID.y >= first_tile(K))
        multiply_tile(K, FIRST_TOKEN);
    else
        multiply_tile(V, FIRST_TOKEN);
}
