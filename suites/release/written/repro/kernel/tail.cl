// With FAULTY, the last value of an odd row is left out.
kernel void negate(global const float *x, global float *y, uint cols, uint x_stride)
{
    size_t row = get_group_id(0);
    for (uint c = 0; c < (FAULTY ? cols / 2 * 2 : cols); c++)
        y[row * cols + c] = -x[row * x_stride + c];
}
