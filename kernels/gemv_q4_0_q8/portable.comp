#include "portable.glsl"
#include "reduce.glsl"

INPUT(0, uint, w);
INPUT(1, ivec4, q);
INPUT(2, float, d);
OUTPUT(3, float, y);

#define TYPE TYPE_Q4_0
#include "weights.glsl"

REDUCTION(group_sum, float, a + b)

// Of the low nibbles of 16 bytes, less 8, and 16 signed bytes.
int dot_nibbles(uvec4 nibbles, ivec4 bytes)
{
    ivec4 sums = ivec4(0);
#pragma unroll
    for (int bit = 0; bit < 32; bit += 8)
        sums += (ivec4(nibbles >> bit & 15u) - 8) * (bytes << (24 - bit) >> 24);
    return sums.x + sums.y + sums.z + sums.w;
}

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.m))
        return;
    float sum = 0.0;
    for (uint b = lane(); b < p.blocks; b += GROUP) {
        uint block = (row * p.blocks + b) * 18u;
        uvec4 quants = bytes_at(block + 2u);
        int products = dot_nibbles(quants, q[2u * b]) + dot_nibbles(quants >> 4, q[2u * b + 1u]);
        sum += float(products) * LOAD(TYPE_F16, w, block / 2u) * d[b];
    }
    sum = group_sum(sum);
    if (lane() == 0u)
        y[row] = sum;
}
