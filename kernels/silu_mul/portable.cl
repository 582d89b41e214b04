#include "sigmoid.cl"

kernel void silu_mul(global const float *gate, global const float *up, global float *y, uint rows, uint cols,
                     uint gate_offset, uint gate_stride, uint up_offset, uint up_stride, uint y_offset, uint y_stride)
{
    size_t row = get_global_id(0) / cols, col = get_global_id(0) % cols;
    if (row >= rows)
        return;
    float g = gate[gate_offset + row * gate_stride + col];
    y[y_offset + row * y_stride + col] = g * sigmoid(g) * up[up_offset + row * up_stride + col];
}
