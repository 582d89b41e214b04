/* ggml's attention is never causal by itself: its caller makes a mask of f16, as this does. `mask` may be null. */
__kernel void causal_mask(__global const float *mask, int offset, int stride, __global half *both)
{
    int key = get_global_id(0), token = get_global_id(1), n_kv = get_global_size(0), n_tokens = get_global_size(1);
    float own = mask ? mask[offset + token * stride + key] : 0;
    vstore_half(key <= n_kv - n_tokens + token ? own : -INFINITY, token * n_kv + key, both);
}
