#include "portable.glsl"

INPUT(0, float, x);
OUTPUT(1, float, y);

#include "values.glsl"

#include "sums.glsl"

REDUCTION(group_max, float, max(a, b))

void main()
{
    uint at = group_index() * p.cols;
    if (is_spare(group_index() >= p.rows))
        return;
    float top = LOWEST, sum = 0.0;
    for (uint c = lane(); c < p.cols; c += GROUP)
        top = max(top, x[at + c]);
    top = group_max(top);
    for (uint c = lane(); c < p.cols; c += GROUP)
        sum = rounded(sum + exp(x[at + c] - top));
    sum = group_sum(sum);
    for (uint c = lane(); c < p.cols; c += GROUP)
        y[at + c] = exp(x[at + c] - top) / sum;
}
