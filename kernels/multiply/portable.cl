// b_stride is 0 to broadcast.
kernel void multiply(global const float *a, global const float *b, global float *y, uint rows, uint cols, uint a_offset,
                     uint a_stride, uint b_offset, uint b_stride, uint y_offset, uint y_stride)
{
    size_t row = get_global_id(0) / cols, col = get_global_id(0) % cols;
    if (row < rows)
        y[y_offset + row * y_stride + col] = a[a_offset + row * a_stride + col] * b[b_offset + row * b_stride + col];
}
