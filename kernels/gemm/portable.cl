#define TOKENS 4
#include "matmul.cl"

kernel void gemm(global const uchar *w, global const float *x, global float *y, uint m, uint k, uint n_tokens,
                 uint type, uint w_offset, uint w_stride, uint x_offset, uint x_stride, uint y_offset, uint y_stride)
{
    local float parts[TOKENS * GROUP];
    uint batches = (n_tokens + TOKENS - 1) / TOKENS, t = get_local_id(0) % LANES;
    size_t row = team_row(get_group_id(0) / batches), first = get_group_id(0) % batches * TOKENS;
    float sum = multiply(type, w, w_offset + min(row, (size_t)m - 1) * w_stride, k, x + x_offset + first * x_stride,
                         x_stride, n_tokens - first, parts);
    if (t < TOKENS && first + t < n_tokens && row < m)
        y[y_offset + (first + t) * y_stride + row] = sum;
}
