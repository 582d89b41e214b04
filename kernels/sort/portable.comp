// A value's place is the count of those that go before it: first within its tile, and then in all the sorted tiles.
#include "portable.glsl"

#include "order.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, y);
OUTPUT(2, uint, index);
OUTPUT(3, uvec2, sorted); // a key, and its column

const uint TILE = 256u;

bool precedes(uvec2 a, uvec2 b)
{
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

uint value(uint row, uint col)
{
    return x[p.x_offset + row * p.x_stride + col];
}

#ifdef TILES
uvec2 entry(uint row, uint col)
{
    uint key = ordered(p.by_magnitude != 0u ? value(row, col) & 0x7FFFFFFFu : value(row, col));
    return uvec2(p.descending != 0u ? ~key : key, col);
}

void place(uint row, uint col)
{
    uvec2 own = entry(row, col);
    uint start = col - col % TILE, rank = 0u;
    for (uint other = start; other < min(start + TILE, p.cols); other++)
        rank += uint(precedes(entry(row, other), own));
    sorted[row * p.cols + start + rank] = own;
}
#else
void place(uint row, uint col)
{
    uvec2 own = sorted[row * p.cols + col];
    uint rank = 0u;
    for (uint start = 0u; start < p.cols; start += TILE) {
        uint low = start, high = min(start + TILE, p.cols);
        while (low < high) {
            uint middle = (low + high) / 2u;
            if (precedes(sorted[row * p.cols + middle], own))
                low = middle + 1u;
            else
                high = middle;
        }
        rank += low - start;
    }
    y[p.y_offset + row * p.y_stride + rank] = value(row, own.y);
    index[p.index_offset + row * p.index_stride + rank] = own.y;
}
#endif

void main()
{
    if (global_index() / p.cols < p.rows)
        place(global_index() / p.cols, global_index() % p.cols);
}
