#version 450
/* A software driver loads lane by lane and value by value. So the weights come as 64-bit values, and the lanes load x
 * once between them. */
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint m, quads;
};
INPUT(0, u64vec2, w);
INPUT(1, vec4, x);
OUTPUT(2, float, y);

void main()
{
    uint row = gl_WorkGroupID.x * LANES + LANE, start = min(row, m - 1) * quads;
    float sum = 0;
    for (uint first = 0; first < quads; first += LANES) {
        vec4 own = first + LANE < quads ? x[first + LANE] : vec4(0);
        FOR_UNROLLED(uint i = 0; i < LANES; i++) {
            u64vec2 both = w[start + min(first + i, quads - 1)];
            sum += dot(uintBitsToFloat(uvec4(unpackUint2x32(both.x), unpackUint2x32(both.y))), subgroupShuffle(own, i));
        }
    }
    if (row < m)
        y[row] = sum;
}
