kernel void fill(global float *y, uint rows, uint cols, float value, uint y_offset, uint y_stride)
{
    size_t row = get_global_id(0) / cols, col = get_global_id(0) % cols;
    if (row < rows)
        y[y_offset + row * y_stride + col] = value;
}
