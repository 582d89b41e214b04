#define TOKENS 1
#include "matmul.cl"

kernel void gemv(global const uchar *w, global const float *x, global float *y, uint m, uint k, uint type,
                 uint w_offset, uint w_stride, uint x_offset, uint y_offset)
{
    local float parts[TOKENS * GROUP];
    size_t row = team_row(get_group_id(0));
    float sum = multiply(type, w, w_offset + min(row, (size_t)m - 1) * w_stride, k, x + x_offset, 0, 1, parts);
    if (get_local_id(0) % LANES == 0 && row < m)
        y[y_offset + row] = sum;
}
