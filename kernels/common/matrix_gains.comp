#version 450
/* A workgroup finds the factor by which an RMS norm multiplies one token. */
#undef SUBGROUPS
#define SUBGROUPS OWN_SUBGROUPS
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint quads, n_tokens;
    float eps;
};
INPUT(0, vec4, x);
OUTPUT(1, float, gains);

const uint LOADS = 4; /* that a thread has in flight */
shared float squares[SUBGROUPS];

void main()
{
    uint token = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    if (token >= n_tokens)
        return;
    float square = 0;
    for (uint first = THREAD; first < quads; first += LOADS * THREADS)
        FOR_UNROLLED(uint n = 0; n < LOADS; n++) {
            uint i = first + n * THREADS;
            vec4 values = x[token * quads + min(i, quads - 1)];
            square += i < quads ? dot(values, values) : 0;
        }
    square = subgroupAdd(square);
    if (subgroupElect())
        squares[gl_SubgroupID] = square;
    barrier();
    if (THREAD != 0)
        return;
    FOR_UNROLLED(uint s = 1; s < SUBGROUPS; s++)
        square += squares[s];
    gains[token] = inversesqrt(square / (4 * quads) + eps);
}
