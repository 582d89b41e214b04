#include "portable.glsl"
#include "reduce.glsl"
#include "values.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, count);
OUTPUT(2, uint, first);

REDUCTION(group_merge, uvec2, uvec2(a.x + b.x, min(a.y, b.y)))

// With the sign shifted out at the top, a NaN is above infinity.
bool is_nan(uint bits)
{
    return bits << (33u - bits_in(p.type)) > (p.type == TYPE_F16 ? 0xF8000000u : 0xFF000000u);
}

void main()
{
    uint row = group_index();
    if (is_spare(row >= p.rows))
        return;
    uvec2 found = uvec2(0, ~0u); // how many, and the first
    for (uint c = lane(); c < p.cols; c += GROUP)
        if (is_nan(LOAD_BITS(p.type, x, p.x_offset + row * p.x_stride + c)))
            found = uvec2(found.x + 1u, min(found.y, c));
    found = group_merge(found);
    if (lane() == 0u) {
        count[p.count_offset + row] = found.x;
        first[p.first_offset + row] = found.y;
    }
}
