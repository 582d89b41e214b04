kernel void gelu(global const float *x, global float *y, uint rows, uint cols, uint x_offset, uint x_stride,
                 uint y_offset, uint y_stride)
{
    size_t row = get_global_id(0) / cols, col = get_global_id(0) % cols;
    if (row >= rows)
        return;
    float v = x[x_offset + row * x_stride + col];
    y[y_offset + row * y_stride + col] = 0.5f * v * (1 + tanh(0.7978845608f * (v + 0.044715f * v * v * v)));
}
