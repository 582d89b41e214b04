// A work-item for each row. Taking off the row's maximum keeps exp() from overflowing.
__kernel void softmax(__global const float *x, __global float *y, uint rows, uint cols)
{
    size_t row = get_global_id(0);
    if (row >= rows)
        return;
    x += row * cols;
    y += row * cols;
    float top = x[0];
    for (uint i = 1; i < cols; i++)
        top = fmax(top, x[i]);
    float sum = 0;
    for (uint i = 0; i < cols; i++)
        sum += exp(x[i] - top);
    for (uint i = 0; i < cols; i++)
        y[i] = exp(x[i] - top) / sum;
}
