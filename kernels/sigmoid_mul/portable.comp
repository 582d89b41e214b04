#include "portable.glsl"
#include "sigmoid.glsl"

INPUT(0, float, gate);
INPUT(1, float, x);
OUTPUT(2, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.rows)
        return;
    float g = gate[p.gate_offset + row * p.gate_stride + (p.broadcast != 0u ? 0u : col)];
    y[p.y_offset + row * p.y_stride + col] = sigmoid(g) * x[p.x_offset + row * p.x_stride + col];
}
