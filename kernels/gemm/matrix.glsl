/* The order in which both passes walk along k. A span is WIDTH blocks, and takes four steps. In step j, a row of a tile
 * has a vector of eight f16s from each block: those whose quants lie in its word j. So a thread loads a block once,
 * and unpacks one word of it in each step. */
#include "matrices.glsl"

#define WIDTH (DEPTH * SIDE_HALVES)
#define X_VECTORS (TOKENS * SIDE * WIDTH)

/* Where a tile's vector i lies. Neighbours go down eight rows, which lie in different banks. */
uint row_of(uint i)
{
    return i / (8 * WIDTH) * 8 + i % 8;
}

uint column_of(uint i)
{
    return i / 8 % WIDTH;
}
