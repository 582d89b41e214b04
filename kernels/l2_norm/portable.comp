#include "portable.glsl"
#include "reduce.glsl"

INPUT(0, float, x);
OUTPUT(1, float, y);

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
    float gain = inversesqrt(group_sum(squares) + p.eps);
    for (uint c = lane(); c < p.cols; c += GROUP)
        y[p.y_offset + row * p.y_stride + c] = x[at + c] * gain;
}
