#version 450
/* A workgroup takes 64 rows and 64 tokens, 32 columns at a time. An invocation brings 16 weights and 16 values of x
 * into the tiles, and sums four rows for eight tokens. */
#define GROUP 128u
#include "portable.glsl"

INPUT(0, uint, w);
INPUT(1, vec4, x);
OUTPUT(2, float, y);
layout(push_constant) uniform Params
{
    uint m, k, n_tokens, w_stride, y_offset, y_stride;
}
p;

#include "weights.glsl"

shared vec4 w_tile[8][64], x_tile[8][64];

/* Rows and tokens past the last repeat it. */
void fill(uvec2 first, uint column)
{
    uint own = lane() % 64u, side = lane() / 64u, start = column + 16u * side;
    uint row = min(first.y + own, p.m - 1u) * p.w_stride, token = min(first.x + own, p.n_tokens - 1u);
    if (start >= p.k)
        return;
    Run run;
    vec4 weights[4];
    for (uint j = 0u; j < 16u; j++) {
        if (j % RUN == 0u)
            run = run_at(row, (start + j) / RUN);
        weights[j / 4u][j % 4u] = weight(run, j);
    }
    for (uint i = 0u; i < 4u; i++) {
        w_tile[4u * side + i][own] = weights[i];
        x_tile[4u * side + i][own] = x[(token * p.k + start) / 4u + i];
    }
}

void main()
{
    uvec2 first = gl_WorkGroupID.xy * 64u;
    uvec4 rows = lane() % 16u + uvec4(0, 16, 32, 48);
    uint tokens = lane() / 16u * 8u;
    vec4 sums[8];
    for (uint t = 0u; t < 8u; t++)
        sums[t] = vec4(0);
    for (uint column = 0u; column < p.k; column += 32u) {
        barrier();
        fill(first, column);
        barrier();
        for (uint i = 0u; i < min(p.k - column, 32u) / 4u; i++) {
            mat4 weights = mat4(w_tile[i][rows.x], w_tile[i][rows.y], w_tile[i][rows.z], w_tile[i][rows.w]);
            for (uint t = 0u; t < 8u; t++)
                sums[t] += x_tile[i][tokens + t] * weights;
        }
    }
    for (uint t = 0u; t < 8u; t++)
        for (uint r = 0u; r < 4u; r++) {
            uint token = first.x + tokens + t, row = first.y + rows[r];
            if (token < p.n_tokens && row < p.m)
                y[p.y_offset + token * p.y_stride + row] = sums[t][r];
        }
}
