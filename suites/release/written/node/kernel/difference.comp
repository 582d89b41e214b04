#version 450
// Wrong: it subtracts.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A
{
    float a[];
};
layout(binding = 1) readonly buffer B
{
    float b[];
};
layout(binding = 2) buffer Y
{
    float y[];
};
layout(push_constant) uniform Params
{
    uint count;
};

void main()
{
    uint i = gl_GlobalInvocationID.x;
    if (i < count)
        y[i] = a[i] - b[i];
}
