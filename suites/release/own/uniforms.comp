#version 310 es
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer X
{
    highp float x[];
};
uniform uint count;

void main()
{
    if (gl_GlobalInvocationID.x < count)
        x[gl_GlobalInvocationID.x] = -x[gl_GlobalInvocationID.x];
}
