kernel void moe_combine(global const float *z, global const float *weight, global float *out, uint hidden, uint n_used,
                        uint n_tokens, uint accumulate, uint z_offset, uint z_stride, uint weight_offset,
                        uint weight_stride, uint out_offset, uint out_stride)
{
    size_t t = get_global_id(0) / hidden, r = get_global_id(0) % hidden, at = out_offset + t * out_stride + r;
    if (t >= n_tokens)
        return;
    float sum = accumulate ? out[at] : 0;
    for (uint s = 0; s < n_used; s++)
        sum += weight[weight_offset + t * weight_stride + s] * z[z_offset + (t * n_used + s) * z_stride + r];
    out[at] = sum;
}
