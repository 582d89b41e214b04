#include "portable.glsl"

INPUT(0, float, a);
INPUT(1, float, b);
OUTPUT(2, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row < p.rows)
        y[p.y_offset + row * p.y_stride + col] =
            a[p.a_offset + row * p.a_stride + col] + b[p.b_offset + row * p.b_stride + col];
}
