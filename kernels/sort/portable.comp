// A value's place is the count of those that go before it: first within its tile, and then in all the sorted tiles.
#include "portable.glsl"

#include "order.glsl"

INPUT(0, uint, x);
OUTPUT(1, uint, y);
OUTPUT(2, uint, index);
OUTPUT(3, uvec2, sorted); // a key, and its column

const uint TILE = 256u;

// It takes scalars, since Oclgrind 21.10 counts a true from a comparison of vectors as 255.
bool precedes(uint key, uint col, uvec2 own)
{
    return key < own.x || (key == own.x && col < own.y);
}

uint value(uint row, uint col)
{
    return x[p.x_offset + row * p.x_stride + col];
}

#ifdef TILES
uint key_of(uint row, uint col)
{
    uint key = ordered(p.by_magnitude != 0u ? value(row, col) & 0x7FFFFFFFu : value(row, col));
    return p.descending != 0u ? ~key : key;
}

void place(uint row, uint col)
{
    uvec2 own = uvec2(key_of(row, col), col);
    uint start = col - col % TILE, rank = 0u;
    for (uint other = start; other < min(start + TILE, p.cols); other++)
        rank += uint(precedes(key_of(row, other), other, own));
    sorted[row * p.cols + start + rank] = own;
}
#else
void place(uint row, uint col)
{
    uvec2 own = sorted[row * p.cols + col];
    uint rank = col % TILE, own_start = col - rank;
    for (uint start = 0u; start < p.cols; start += TILE) {
        // Its own tile is counted. In another, a tie goes by where the tile starts.
        uint low = start, high = start == own_start ? start : min(start + TILE, p.cols);
        while (low < high) {
            uint middle = (low + high) / 2u;
            if (precedes(sorted[row * p.cols + middle].x, start, own))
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
