#version 450
// A plain moe_combine. With FAULT it drops the last expert.
layout(local_size_x = LOCAL) in;
layout(binding = 0) readonly buffer Z
{
    float z[];
};
layout(binding = 1) readonly buffer Weight
{
    float weight[];
};
layout(binding = 2) writeonly buffer Out
{
    float result[];
};
layout(push_constant) uniform Params
{
    uint hidden, n_used;
};

void main()
{
    uint r = gl_GlobalInvocationID.x, t = gl_WorkGroupID.y;
    if (r >= hidden)
        return;
    float sum = 0.0;
    for (uint e = t * n_used; e < (t + 1u) * n_used - uint(FAULT); e++)
        sum += weight[e] * z[e * hidden + r];
    result[t * hidden + r] = sum;
}
