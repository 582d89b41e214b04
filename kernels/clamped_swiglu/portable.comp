#include "portable.glsl"
#include "sigmoid.glsl"

INPUT(0, float, gate);
INPUT(1, float, up);
OUTPUT(2, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.rows)
        return;
    float g = min(gate[p.gate_offset + row * p.gate_stride + col], p.limit);
    float u = clamp(up[p.up_offset + row * p.up_stride + col], -p.limit, p.limit);
    y[p.y_offset + row * p.y_stride + col] = g * sigmoid(p.alpha * g) * (u + 1.0);
}
