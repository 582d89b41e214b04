#include "portable.glsl"

#include "gelu.glsl"

INPUT(0, float, gate);
INPUT(1, float, up);
OUTPUT(2, float, y);

void main()
{
    uint row = global_index() / p.cols, col = global_index() % p.cols;
    if (row >= p.rows)
        return;
    float opening = gelu_of(gate[p.gate_offset + row * p.gate_stride + col]);
    y[p.y_offset + row * p.y_stride + col] = opening * up[p.up_offset + row * p.up_stride + col];
}
