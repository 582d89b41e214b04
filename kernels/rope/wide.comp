#version 450
#include "bindings.glsl"
layout(local_size_x = THREADS) in;

layout(push_constant) uniform Params
{
    uint row, head, turning, half_split;
}; /* sizes count vectors */
INPUT(0, vec4, x);
INPUT(1, vec4, table);
OUTPUT(2, vec4, y);

void main()
{
    if (gl_GlobalInvocationID.x >= row)
        return;
    uint at = gl_WorkGroupID.y * row + gl_GlobalInvocationID.x, i = gl_GlobalInvocationID.x % head;
    uint angles = gl_WorkGroupID.y * turning, reach = turning / 2;
    vec4 own = x[at];
    if (i >= turning) {
        y[at] = own;
    } else if (half_split == 0) {
        vec4 turn = table[angles + i];
        y[at] = own * turn.xxzz + vec4(-own.y, own.x, -own.w, own.z) * turn.yyww;
    } else {
        vec4 a = table[angles + i % reach * 2], b = table[angles + i % reach * 2 + 1];
        vec4 partner = i < reach ? -x[at + reach] : x[at - reach];
        y[at] = own * vec4(a.xz, b.xz) + partner * vec4(a.yw, b.yw);
    }
}
