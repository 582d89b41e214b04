#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer First
{
    float16_t a[];
};
layout(binding = 1) readonly buffer Second
{
    float16_t b[];
};
layout(binding = 2) readonly buffer Third
{
    float16_t third[];
};
layout(binding = 3) writeonly buffer Output
{
    float16_t y[];
};
layout(push_constant) uniform Params
{
    uint rows, cols, heads, kv_heads, keys;
    float real;
};

#define A(i) float(a[i])
#define B(i) float(b[i])
#define C(i) float(third[i])
#define PUT(i, value) y[i] = float16_t(value)
#define FLOAT(n) float(n)
#define SUM(value) (value)

void main()
{
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows)
        return;
#include "ops.inc"
}
