#include "sigmoid.glsl"

// (1 + tanh(u)) / 2 is sigmoid(2u), which neither cancels nor overflows.
float gelu_of(float v)
{
    return v * sigmoid(1.5957691216 * (v + 0.044715 * v * v * v));
}
