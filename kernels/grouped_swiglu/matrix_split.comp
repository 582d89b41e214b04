#version 450
/* Both products of a row meet in one thread, which applies the activation. */
#include "sigmoid.glsl"

layout(push_constant) uniform Params
{
    uint k, m, n_experts, slots, x_sharers, y_offset, y_stride;
    float limit, alpha;
};
#include "matrix_split.glsl"
#define ALL_ROWS (n_experts * m)
WEIGHTS(4, weights0, TYPE, ALL_ROWS)
WEIGHTS(5, weights1, TYPE, ALL_ROWS)
#if BIASED
INPUT(6, float, gate_bias);
INPUT(7, float, up_bias);
#endif

#include "expert_tile.glsl"

float activate(float gate, float up)
{
#if CLAMPED
    gate = min(gate, limit);
    return gate * sigmoid(alpha * gate) * (clamp(up, -limit, limit) + 1);
#else
    return gate * sigmoid(gate) * up;
#endif
}

vec4 combine(uint expert, uint row, vec4 products[2])
{
    vec4 values;
    FOR_UNROLLED(uint i = 0; i < 4; i++) {
#if BIASED
        uint at = expert * m + min(row + i, m - 1);
        products[0][i] += gate_bias[at];
        products[1][i] += up_bias[at];
#endif
        values[i] = activate(products[0][i], products[1][i]);
    }
    return values;
}
