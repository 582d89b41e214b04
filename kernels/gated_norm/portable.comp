#include "portable.glsl"
#include "reduce.glsl"
#include "sigmoid.glsl"

INPUT(0, float, x);
INPUT(1, float, gate);
INPUT(2, float, weight);
OUTPUT(3, float, y);

REDUCTION(group_sum, float, a + b)

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.rows))
        return;
    uint at = p.x_offset + row * p.x_stride;
    float squares = 0.0;
    for (uint c = lane(); c < p.cols; c += GROUP)
        squares += x[at + c] * x[at + c];
    float gain = inversesqrt(group_sum(squares) / float(p.cols) + p.eps);
    for (uint c = lane(); c < p.cols; c += GROUP) {
        float g = gate[p.gate_offset + row * p.gate_stride + c],
              normed = x[at + c] * gain * weight[p.weight_offset + c];
        y[p.y_offset + row * p.y_stride + c] = g * sigmoid(g) * normed;
    }
}
