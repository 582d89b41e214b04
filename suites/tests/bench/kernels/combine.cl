// combine.comp for OpenCL. With FAULT it writes to an address that no process has.
kernel void combine(global const float *z, global const float *weight, global float *result, uint hidden, uint n_used)
{
    uint r = get_global_id(0), t = get_group_id(1);
    if (r >= hidden)
        return;
    float sum = 0;
    for (uint e = t * n_used; e < (t + 1) * n_used; e++)
        sum += weight[e] * z[e * hidden + r];
    result[t * hidden + r + ((ulong)FAULT << 58)] = sum;
}
