#include "portable.glsl"

INPUT(0, float, x);
INPUT(1, float, bias);
INPUT(2, uint, ids);
OUTPUT(3, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.n_tokens * p.n_used)
        return;
    uint expert = ids[p.ids_offset + row / p.n_used * p.ids_stride + row % p.n_used];
    float added = bias[p.bias_offset + expert * p.bias_stride + col];
    y[p.y_offset + row * p.y_stride + col] = x[p.x_offset + row * p.x_stride + col] + added;
}
