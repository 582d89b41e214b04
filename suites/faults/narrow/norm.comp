#include "portable.glsl"

INPUT(0, float, x);
INPUT(1, float, weight);
OUTPUT(2, float, y);

#include "values.glsl"

#include "sums.glsl"

void main()
{
    uint at = group_index() * p.cols;
    if (is_spare(group_index() >= p.rows))
        return;
    float sum = 0.0;
    for (uint c = lane(); c < p.cols; c += GROUP)
        sum = rounded(sum + rounded(x[at + c] * x[at + c]));
    float gain = inversesqrt(group_sum(sum) / float(p.cols) + p.eps);
    for (uint c = lane(); c < p.cols; c += GROUP)
        y[at + c] = x[at + c] * gain * weight[c];
}
