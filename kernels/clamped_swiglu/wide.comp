#version 450
#include "sigmoid.glsl"

layout(push_constant) uniform Params
{
    uint vectors;
    float limit, alpha;
};

float gated(float gate, float up)
{
    float g = min(gate, limit);
    return g * sigmoid(alpha * g) * (clamp(up, -limit, limit) + 1.0);
}

#include "gated_wide.glsl"
