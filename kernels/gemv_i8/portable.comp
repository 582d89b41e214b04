#include "matmul_tile.glsl"

INPUT(0, uint, w);
INPUT(1, uint, scale);
INPUT(2, float, x);
OUTPUT(3, float, y);

#define TYPE TYPE_I8
#define TOKENS 1u
#include "matmul.glsl"

void main()
{
    uint first_row = group_index() * ROWS, row = first_row + lane();
    if (is_spare(first_row >= p.m))
        return;
    multiply(p.w_offset, first_row, p.x_offset + uvec4(0));
    if (lane() < ROWS && row < p.m)
        y[p.y_offset + row] = LOAD(TYPE_F16, scale, p.scale_offset + row) * product(0u, lane());
}
