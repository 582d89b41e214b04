#version 450
#include "bindings.glsl"
#include "unroll.glsl"
#include "wide.glsl"
layout(local_size_x = THREADS) in;

layout(push_constant) uniform Params
{
    uint row, n_used, accumulate;
};
INPUT(0, wide, z);
INPUT(1, float, weight);
OUTPUT(2, wide, mixture);

void main()
{
    uint token = gl_WorkGroupID.y, i = gl_GlobalInvocationID.x, end = (token + 1) * n_used;
    if (i >= row)
        return;
    wide sum = accumulate != 0 ? mixture[token * row + i] : wide(0);
    for (uint first = token * n_used; first < end; first += LOADS)
        FOR_UNROLLED(uint j = 0; j < LOADS; j++) {
            uint e = min(first + j, end - 1); /* no branch, which would hold back the later loads */
            sum += weight[e] * float(first + j < end) * z[e * row + i];
        }
    mixture[token * row + i] = sum;
}
