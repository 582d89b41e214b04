#include "order.glsl"
#include "portable.glsl"
#include "reduce.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, index);

// Of two pairs of a key and its column.
uvec2 better(uvec2 a, uvec2 b)
{
    return b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a;
}

REDUCTION(group_best, uvec2, better(a, b))

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.rows))
        return;
    uvec2 best = uvec2(0);
    for (uint c = lane(); c < p.cols; c += GROUP)
        best = better(best, uvec2(ordered(x[p.x_offset + row * p.x_stride + c]), c));
    best = group_best(best);
    if (lane() == 0u)
        index[p.index_offset + row] = best.y;
}
