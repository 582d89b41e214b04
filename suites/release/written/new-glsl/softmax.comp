#version 450
// A thread for each row. Taking off the row's maximum keeps exp() from overflowing.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer X
{
    float x[];
};
layout(binding = 1) writeonly buffer Y
{
    float y[];
};
layout(push_constant) uniform Params
{
    uint rows, cols;
};

void main()
{
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows)
        return;
    uint first = row * cols;
    float top = x[first];
    for (uint i = 1; i < cols; i++)
        top = max(top, x[first + i]);
    float sum = 0;
    for (uint i = 0; i < cols; i++)
        sum += exp(x[first + i] - top);
    for (uint i = 0; i < cols; i++)
        y[first + i] = exp(x[first + i] - top) / sum;
}
