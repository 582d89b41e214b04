// An invocation keeps the best of every GROUPth column. When that is taken, the whole workgroup finds its next best.
#include "portable.glsl"

#include "order.glsl"
#include "reduce.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, index);
OUTPUT(2, uint, y);

const uint NO_COLUMN = 0xFFFFFFFFu;

// Of two pairs of a key and its column.
bool beats(uvec2 a, uvec2 b)
{
    return a.x > b.x || (a.x == b.x && a.y < b.y);
}

REDUCTION(group_best, uvec2, beats(b, a) ? b : a)

// The best of the columns first, first + apart, ..., among those that `taken` beats if it has a column.
uvec2 best_of(uint at, uint first, uint apart, uvec2 taken)
{
    uvec2 best = uvec2(0, NO_COLUMN);
    for (uint c = first; c < p.cols; c += apart) {
        uvec2 here = uvec2(ordered(x[at + c]), c);
        if ((taken.y == NO_COLUMN || beats(taken, here)) && beats(here, best))
            best = here;
    }
    return best;
}

void main()
{
    uint row = group_index(), at = p.x_offset + row * p.x_stride;
    if (is_spare(row >= p.rows))
        return;
    uvec2 own = best_of(at, lane(), GROUP, uvec2(0, NO_COLUMN));
    for (uint rank = 0u; rank < p.k; rank++) {
        uvec2 taken = group_best(own);
        uint owner = taken.y % GROUP;
        uvec2 next = group_best(best_of(at, owner + lane() * GROUP, GROUP * GROUP, taken));
        if (lane() == owner) {
            own = next;
            index[p.index_offset + row * p.index_stride + rank] = taken.y;
            if (p.with_values != 0u)
                y[p.y_offset + row * p.y_stride + rank] = x[at + taken.y];
        }
    }
}
