#include "portable.glsl"
#include "reduce.glsl"

INPUT(0, float, x);
OUTPUT(1, float, y);
INPUT(2, uint, mask);

REDUCTION(group_max, float, max(a, b))
REDUCTION(group_sum, float, a + b)

bool is_live(uint row, uint c)
{
    return p.masked == 0u || mask[p.mask_offset + row * p.mask_stride + c] != MINUS_INFINITY;
}

// The scale's size is applied to differences alone: a rounded maximum, taken from a fused product, could overflow exp.
float logit(uint row, uint c)
{
    return sign(p.scale) * x[p.x_offset + row * p.x_stride + c];
}

float weight(uint row, uint c, float top)
{
    return exp(abs(p.scale) * (logit(row, c) - top));
}

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.rows))
        return;
    float top = LOWEST, total = 0.0;
    for (uint c = lane(); c < p.cols; c += GROUP)
        if (is_live(row, c))
            top = max(top, logit(row, c));
    top = group_max(top);
    uint at = p.y_offset + row * p.y_stride;
    for (uint c = lane(); c < p.cols; c += GROUP) {
        float share = is_live(row, c) ? weight(row, c, top) : 0.0;
        y[at + c] = share;
        total += share;
    }
    total = group_sum(total);
    for (uint c = lane(); c < p.cols; c += GROUP)
        y[at + c] = total == 0.0 ? 0.0 : y[at + c] / total;
}
