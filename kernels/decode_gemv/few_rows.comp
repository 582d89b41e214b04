#version 450
#include "overlap.glsl"
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint vectors, biased; /* of four values, in a row */
    float eps;
};
FRESH_INPUT(0, vec4, x);
INPUT(1, vec4, norm);
INPUT(2, vec4, w);
FRESH_OUTPUT(3, float, y);
INPUT(4, float, bias);

shared vec2 parts[SUBGROUPS];

vec4 weights[LOADS], factors[LOADS];

uint place_of(uint first, uint i)
{
    return min(first + i * THREADS + THREAD, vectors - 1);
}

void load_weights(uint first)
{
    FOR_UNROLLED(uint i = 0; i < LOADS; i++) {
        weights[i] = w[gl_WorkGroupID.x * vectors + place_of(first, i)];
        factors[i] = norm[place_of(first, i)];
    }
}

void main()
{
    uint row = gl_WorkGroupID.x;
    float shift = biased != 0 ? bias[row] : 0;
    load_weights(0);
    if (!await_inputs())
        return;
    vec2 sums = vec2(0); /* of the products, and of the squares */
    for (uint first = 0; first < vectors; first += LOADS * THREADS) {
        if (first > 0)
            load_weights(first);
        FOR_UNROLLED(uint i = 0; i < LOADS; i++) {
            vec4 values = x[place_of(first, i)];
            vec2 terms = vec2(dot(weights[i], values * factors[i]), dot(values, values));
            sums += first + i * THREADS + THREAD < vectors ? terms : vec2(0);
        }
    }
    sums = subgroupAdd(sums);
    if (subgroupElect())
        parts[gl_SubgroupID] = sums;
    barrier();
    if (THREAD == 0) {
        FOR_UNROLLED(uint s = 1; s < SUBGROUPS; s++)
            sums += parts[s];
        y[row] = sums.x * inversesqrt(sums.y / (4 * vectors) + eps) + shift;
    }
    announce_outputs();
}
