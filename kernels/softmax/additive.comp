#include "portable.glsl"

#include "alibi.glsl"
#include "reduce.glsl"

INPUT(0, float, x);
OUTPUT(1, float, y);
INPUT(2, uint, mask);

REDUCTION(group_max, float, max(a, b))
REDUCTION(group_sum, float, a + b)

void main()
{
    uint row = group_index(), tokens = p.rows / p.heads;
    if (is_spare(row >= p.rows))
        return;
    uint from = p.x_offset + row * p.x_stride, at = p.y_offset + row * p.y_stride;
    uint mask_at = p.mask_offset + row % tokens * p.mask_stride;
    float slope = alibi_slope(p.max_bias, row / tokens, p.heads), top = LOWEST, total = 0.0;
    // y holds the logits, so that the maximum is taken from the very bits that gave it. LOWEST marks a hidden one.
    for (uint c = lane(); c < p.cols; c += GROUP) {
        uint added = mask[mask_at + c];
        float logit = added == MINUS_INFINITY ? LOWEST : p.scale * x[from + c] + slope * uintBitsToFloat(added);
        y[at + c] = logit;
        top = max(top, logit);
    }
    top = group_max(top);
    for (uint c = lane(); c < p.cols; c += GROUP) {
        float share = y[at + c] > LOWEST ? exp(y[at + c] - top) : 0.0;
        y[at + c] = share;
        total += share;
    }
    total = group_sum(total);
    for (uint c = lane(); c < p.cols; c += GROUP)
        y[at + c] = total == 0.0 ? 0.0 : y[at + c] / total;
}
