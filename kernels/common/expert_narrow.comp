#version 450
/* Writes x as f16s, row after row, so that a tile can gather any rows. They are padded with zeros, and each is a
 * slot. */
layout(push_constant) uniform Params
{
    uint vectors, padded_vectors, slots;
};
#include "matrix_x.glsl"
INPUT(0, vec4, x);
OUTPUT(1, uvec4, halves);

void main()
{
    uint i = gl_WorkGroupID.x * THREADS + THREAD;
    for (uint row = gl_WorkGroupID.y; i < padded_vectors && row < slots; row += gl_NumWorkGroups.y) {
        uint at = 2 * (row * vectors + i);
        halves[row * padded_vectors + i] = i < vectors ? to_vector(x[at], x[at + 1]) : uvec4(0);
    }
}
