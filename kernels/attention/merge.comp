#version 450
#include "bindings.glsl"
#include "unroll.glsl"
layout(local_size_x = 64) in;

layout(push_constant) uniform Params
{
    uint head_dim;
};
INPUT(0, float, parts);
OUTPUT(1, float, result);

#define COUNT SPLITS
#define PART(i, j) parts[(gl_WorkGroupID.x * SPLITS + i) * (head_dim + 2) + j]
#include "merge.glsl"

void main()
{
    uint d = gl_WorkGroupID.y * 64 + gl_LocalInvocationID.x;
    if (d < head_dim) {
        vec3 merged = merge(d);
        result[gl_WorkGroupID.x * head_dim + d] = merged.z / merged.y;
    }
}
