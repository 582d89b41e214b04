#version 450
/* Writes x as f16 tiles, in the order of their use and padded with zeros. */
#define SUBGROUPS 4
#include "matrix.glsl"

layout(push_constant) uniform Params
{
    uint blocks, n_tokens;
};
INPUT(0, vec4, x);
OUTPUT(1, uvec4, halves);

void main()
{
    uint span = gl_WorkGroupID.y, tile = gl_WorkGroupID.z, i = gl_GlobalInvocationID.x;
    if (i >= X_VECTORS)
        return;
    uint token = tile * TOKENS * SIDE + row_of(i), block = span * WIDTH + column_of(i);
    vec4 values[8];
    FOR_UNROLLED(uint j = 0; j < 8; j++)
        values[j] = token < n_tokens && block < blocks ? x[(token * blocks + block) * 8 + j] : vec4(0);
    FOR_UNROLLED(uint j = 0; j < 4; j++) {
        vec4 low = values[j], high = values[4 + j];
        halves[((tile * gl_NumWorkGroups.y + span) * 4 + j) * X_VECTORS + i] =
            to_halves(vec4(low.xz, high.xz), vec4(low.yw, high.yw));
    }
}
