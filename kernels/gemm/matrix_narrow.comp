#version 450
/* Writes a span of x as f16 matrices, in the order of their use and padded with zeros. */
#include "matrix.glsl"

layout(push_constant) uniform Params
{
    uint blocks, n_tokens;
};
INPUT(0, vec4, x);
OUTPUT(1, uvec4, halves);

void narrow(uint own, uint column)
{
    uint span = gl_WorkGroupID.y, token = gl_WorkGroupID.x * GROUP_TOKENS + own, block = span * WIDTH + column;
    vec4 values[8];
    FOR_FIXED(uint j = 0; j < 8; j++)
        values[j] = token < n_tokens && block < blocks ? x[(token * blocks + block) * 8 + j] : vec4(0);
    FOR_FIXED(uint j = 0; j < 4; j++) {
        vec4 low = values[j], high = values[4 + j];
        uint matrix = halves_at(4 * span + j, own / SIDE * SIDE, column / SIDE_HALVES);
        halves[matrix + own % SIDE * SIDE_HALVES + column % SIDE_HALVES] =
            to_halves(vec4(low.xz, high.xz), vec4(low.yw, high.yw));
    }
}

void main()
{
    uint i = gl_WorkGroupID.z * THREADS + THREAD;
    if (i < GROUP_TOKENS * WIDTH)
        narrow(i / WIDTH, i % WIDTH);
}
