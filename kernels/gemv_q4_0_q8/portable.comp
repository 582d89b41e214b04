#version 450
#include "portable.glsl"
#include "reduce.glsl"

INPUT(0, uint, w);
INPUT(1, ivec4, q);
INPUT(2, float, d);
OUTPUT(3, float, y);
layout(push_constant) uniform Params
{
    uint m, blocks;
}
p;

#define TYPE TYPE_Q4_0
#include "weights.glsl"

REDUCTION(group_sum, float, a + b)

int dot_run(Run run, ivec4 bytes)
{
    ivec4 sums = ivec4(0);
    for (int bit = 0; bit < 32; bit += 8)
        sums += (ivec4(run.q >> bit & 255u) - 8) * (bytes << (24 - bit) >> 24);
    return sums.x + sums.y + sums.z + sums.w;
}

void main()
{
    uint row = group_index();
    if (row >= p.m)
        return;
    float sum = 0.0;
    for (uint b = lane(); b < p.blocks; b += GROUP) {
        Run low = run_at(row * p.blocks, 2u * b), high = run_at(row * p.blocks, 2u * b + 1u);
        sum += float(dot_run(low, q[2u * b]) + dot_run(high, q[2u * b + 1u])) * low.scale * d[b];
    }
    sum = group_sum(sum);
    if (lane() == 0u)
        y[row] = sum;
}
