#include "matmul_tile.glsl"

INPUT(0, uint, w);
INPUT(1, uint, ids);
INPUT(2, float, x);
OUTPUT(3, float, y);

#define TOKENS 1u
#include "matmul.glsl"

void main()
{
    uint tiles = (p.m + ROWS - 1u) / ROWS, slot = group_index() / tiles, token = slot / p.n_used;
    if (is_spare(token >= p.n_tokens))
        return;
    uint expert = ids[p.ids_offset + token * p.ids_stride + slot % p.n_used] - p.first;
    if (expert >= p.n_experts) // the same for the whole workgroup
        return;
    uint first_row = group_index() % tiles * ROWS, row = first_row + lane();
    uint x_at = p.x_offset + (p.x_each != 0u ? slot : token) * p.x_stride;
    multiply(p.w_offset + expert * p.m * p.w_stride, first_row, x_at + uvec4(0));
    if (lane() < ROWS && row < p.m)
        y[p.y_offset + slot * p.y_stride + row] = product(0u, lane());
}
