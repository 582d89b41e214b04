#version 450
#include "portable.glsl"

INPUT(0, vec2, x);
INPUT(1, vec2, table);
OUTPUT(2, vec2, y);
layout(push_constant) uniform Params
{
    uint row, pairs, pos;
};

void main()
{
    uint token = gl_WorkGroupID.y, i = gl_GlobalInvocationID.x % pairs, at = token * row + gl_GlobalInvocationID.x;
    vec2 turn = table[token * pairs + i];
    if (gl_GlobalInvocationID.x < row)
        y[at] = turn.x * x[at] + turn.y * vec2(-x[at].y, x[at].x);
}
