#version 450
#include "overlap.glsl"
#include "unroll.glsl"
layout(local_size_x = 64) in;

layout(push_constant) uniform Params
{
    uint head_dim;
};
FRESH_INPUT(0, float, parts);
FRESH_OUTPUT(1, float, result);

#define COUNT PARTS
#define PART(head, i, j) parts[(head * PARTS + i) * (head_dim + 2) + j]
#define WEIGHTS(head, i) vec2(PART(head, i, 0), PART(head, i, 1))
#define SUM(head, i, d) PART(head, i, 2 + d)
#include "merge.glsl"

void main()
{
    if (!await_inputs())
        return;
    uint d = gl_WorkGroupID.y * 64 + gl_LocalInvocationID.x;
    if (d < head_dim) {
        vec3 merged = merge(gl_WorkGroupID.x, d);
        result[gl_WorkGroupID.x * head_dim + d] = merged.z / merged.y;
    }
    announce_outputs();
}
