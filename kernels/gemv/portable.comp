#include "matmul_tile.glsl"

INPUT(0, uint, w);
INPUT(1, float, x);
OUTPUT(2, float, y);

#define TOKENS 1u
#include "matmul.glsl"

void main()
{
    uint first_row = group_index() * ROWS, row = first_row + lane();
    if (is_spare(first_row >= p.m))
        return;
    multiply(p.w_offset, first_row, p.x_offset + uvec4(0));
    if (lane() < ROWS && row < p.m)
        y[p.y_offset + row] = product(0u, lane());
}
