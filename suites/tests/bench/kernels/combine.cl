// combine.comp for OpenCL. FAULT 1 writes to an address that no process has, and 2 spoils the very last output.
kernel void combine(global const float *z, global const float *weight, global float *result, uint hidden, uint n_used)
{
    uint r = get_global_id(0), t = get_group_id(1);
    if (r >= hidden)
        return;
    float sum = 0;
    for (uint e = t * n_used; e < (t + 1) * n_used; e++)
        sum += weight[e] * z[e * hidden + r];
    if (FAULT == 2 && r == hidden - 1 && t == get_num_groups(1) - 1)
        sum += 0.01f;
    result[t * hidden + r + ((ulong)(FAULT == 1) << 58)] = sum;
}
