#include "matmul_tile.glsl"

INPUT(0, uint, w);
INPUT(1, uint, scale);
INPUT(2, float, x);
OUTPUT(3, float, y);

#define TYPE TYPE_I8
#define TOKENS 4u
#include "matmul.glsl"

void main()
{
    uint batches = (p.n_tokens + TOKENS - 1u) / TOKENS;
    uint first_row = group_index() / batches * ROWS, first_token = group_index() % batches * TOKENS;
    if (is_spare(first_row >= p.m))
        return;
    multiply(p.w_offset, first_row, p.x_offset + four_from(first_token, p.n_tokens) * p.x_stride);
    for (uint i = lane(); i < TOKENS * ROWS; i += GROUP) {
        uint token = first_token + i / ROWS, row = first_row + i % ROWS;
        if (token < p.n_tokens && row < p.m)
            y[p.y_offset + token * p.y_stride + row] =
                LOAD(TYPE_F16, scale, p.scale_offset + row) * product(i / ROWS, i % ROWS);
    }
}
