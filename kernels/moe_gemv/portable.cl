#define TOKENS 1
#include "matmul.cl"

kernel void moe_gemv(global const uchar *w, global const uint *ids, global const float *x, global float *y, uint m,
                     uint k, uint n_experts, uint n_used, uint x_each, uint first, uint type, uint w_offset,
                     uint w_stride, uint ids_offset, uint ids_stride, uint x_offset, uint x_stride, uint y_offset,
                     uint y_stride)
{
    local float parts[TOKENS * GROUP];
    size_t row = team_row(get_group_id(0)), slot = get_group_id(1), token = slot / n_used;
    size_t expert = ids[ids_offset + token * ids_stride + slot % n_used] - first;
    if (expert >= n_experts) // the same for the whole workgroup
        return;
    x += x_offset + (x_each ? slot : token) * x_stride;
    float sum = multiply(type, w, w_offset + (expert * m + min(row, (size_t)m - 1)) * w_stride, k, x, 0, 1, parts);
    if (get_local_id(0) % LANES == 0 && row < m)
        y[y_offset + slot * y_stride + row] = sum;
}
