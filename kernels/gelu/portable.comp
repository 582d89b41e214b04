#include "portable.glsl"

#include "gelu.glsl"

INPUT(0, float, x);
OUTPUT(1, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.rows)
        return;
    y[p.y_offset + row * p.y_stride + col] = gelu_of(x[p.x_offset + row * p.x_stride + col]);
}
