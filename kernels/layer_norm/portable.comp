#include "portable.glsl"
#include "reduce.glsl"

INPUT(0, float, x);
INPUT(1, float, weight);
INPUT(2, float, bias);
OUTPUT(3, float, y);

REDUCTION(group_sum, float, a + b)

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.rows))
        return;
    uint at = p.x_offset + row * p.x_stride;
    float total = 0.0, squares = 0.0;
    for (uint c = lane(); c < p.cols; c += GROUP)
        total += x[at + c];
    float mean = group_sum(total) / float(p.cols);
    for (uint c = lane(); c < p.cols; c += GROUP)
        squares += (x[at + c] - mean) * (x[at + c] - mean);
    float variance = group_sum(squares) / float(p.cols);
    float gain = inversesqrt(variance + p.eps);
    for (uint c = lane(); c < p.cols; c += GROUP) {
        float value = (x[at + c] - mean) * gain;
        if (p.weighted != 0u)
            value *= weight[p.weight_offset + c];
        if (p.biased != 0u)
            value += bias[p.bias_offset + c];
        y[p.y_offset + row * p.y_stride + c] = value;
    }
}
