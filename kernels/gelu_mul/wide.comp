#version 450
#include "gelu.glsl"

layout(push_constant) uniform Params
{
    uint vectors;
};

float gated(float gate, float up)
{
    return gelu_of(gate) * up;
}

#include "gated_wide.glsl"
