// A work-item for each output, which sums over the token's experts.
__kernel void moe_combine(__global const float *z, __global const float *weight, __global float *out, uint hidden,
                          uint n_used, uint accumulate)
{
    size_t r = get_global_id(0), token = get_global_id(1);
    if (r >= hidden)
        return;
    float sum = accumulate ? out[token * hidden + r] : 0;
    for (size_t e = token * n_used; e < (token + 1) * n_used; e++)
        sum += weight[e] * z[e * hidden + r];
    out[token * hidden + r] = sum;
}
