#include "portable.glsl"
#include "sigmoid.glsl"

INPUT(0, float, x);
OUTPUT(1, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.rows)
        return;
    float v = x[p.x_offset + row * p.x_stride + col];
    y[p.y_offset + row * p.y_stride + col] = v * sigmoid(1.5957691216 * (v + 0.044715 * v * v * v));
}
