#include "portable.glsl"

INPUT(0, float, x);
OUTPUT(1, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.rows)
        return;
    float v = x[p.x_offset + row * p.x_stride + col] / p.cap;
    float small = exp(-2.0 * abs(v)); // the built-in tanh may overflow to NaN
    float size = p.cap * ((1.0 - small) / (1.0 + small));
    y[p.y_offset + row * p.y_stride + col] = v < 0.0 ? -size : size;
}
