#include "order.glsl"
#include "portable.glsl"
#include "reduce.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, index);

// Both the key of a value that is not finite, which beats all others, and the result that it leads to.
#define REFUSED 0xFFFFFFFFu

uint key_of(uint bits)
{
    return (bits & 0x7F800000u) == 0x7F800000u ? REFUSED : ordered(bits);
}

// Of two pairs of a key and its column.
REDUCTION(group_best, uvec2, b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a)

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.rows))
        return;
    uvec2 best = uvec2(0);
    for (uint c = lane(); c < p.cols; c += GROUP) {
        uint key = key_of(x[p.x_offset + row * p.x_stride + c]);
        if (key > best.x)
            best = uvec2(key, c);
    }
    best = group_best(best);
    if (lane() == 0u)
        index[p.index_offset + row] = best.x == REFUSED ? REFUSED : best.y;
}
