#version 450
// A thread for each output, which sums over the token's experts.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Z
{
    float z[];
};
layout(binding = 1) readonly buffer Weight
{
    float weight[];
};
layout(binding = 2) buffer Out
{
    float result[];
};
layout(push_constant) uniform Params
{
    uint hidden, n_used, accumulate;
};

void main()
{
    uint r = gl_GlobalInvocationID.x, token = gl_GlobalInvocationID.y;
    if (r >= hidden)
        return;
    float sum = accumulate != 0 ? result[token * hidden + r] : 0.0;
    for (uint e = token * n_used; e < (token + 1) * n_used; e++)
        sum += weight[e] * z[e * hidden + r];
    result[token * hidden + r] = sum;
}
