/* Brings x into workgroup memory for row_pairs.glsl: as int8 if INT8 is 1, and else as it is. A row that is too long
 * for SHARED_BYTES comes in tiles. With NORMED, x is multiplied by `norm`, and the norm's gain is left for the
 * products: it would not change any int8. */
#pragma once

#include "formats/piece.glsl"
#include "subgroups.glsl"

#ifndef X_AT
#define X_AT(i) x[i]
#endif

/* A block is 32 values. A tile is whole rounds of STEPS steps, and starts at a multiple of 8 blocks. */
const uint X_BLOCKS = row_length / 32, TILE_GRAIN = STEPS * max(LANES * UNIT / 32, 8);
#ifdef SHARED_BYTES
const uint ROOM_BLOCKS = (SHARED_BYTES - 1024) / (INT8 != 0 ? 40 : 128);
#else
const uint ROOM_BLOCKS = X_BLOCKS;
#endif
const bool TILED = X_BLOCKS > ROOM_BLOCKS;
const uint TILE_BLOCKS = TILED ? max(ROOM_BLOCKS / TILE_GRAIN, 1) * TILE_GRAIN : X_BLOCKS;
uint tile_start = 0; /* in blocks */

/* Eight lanes read every second run, or two in four, or four in eight. With every other eight runs reversed, they meet
 * in no bank. */
uint bank_order(uint run)
{
    return run ^ (run >> 3 & 1) * 7;
}

/* The places of a piece's runs. A lane's place in a step is always the same, which saves working it out again. */
uvec2 places_of(piece_format format, uint index)
{
    uint own = LANES < 8 ? index % 8 : LANE, first = bank_order(piece_runs(format, own).x);
    return uvec2(first, first ^ format.apart) + 2 * (index - own - tile_start);
}

#if INT8
#include "staged_int8.glsl"
#else
#include "staged_f32.glsl"
#endif

/* Four lanes bring in a block. A lane's quarter is one vector from each half. */
const uint ROUNDS = min((4 * TILE_BLOCKS + THREADS - 1) / THREADS, 4);
mat2x4 quarters[ROUNDS], factors[ROUNDS];
shared float squares[SUBGROUPS];
float sum_of_squares = 0; /* of the tiles so far */

void load_quarters(uint first)
{
    FOR_UNROLLED(uint r = 0; r < ROUNDS; r++) {
        uint at = min(tile_start + (first + r * THREADS + THREAD) / 4, X_BLOCKS - 1) * 8 + LANE % 4;
        quarters[r] = mat2x4(X_AT(at), X_AT(at + 4));
#if NORMED
        factors[r] = mat2x4(norm[at], norm[at + 4]);
#else
        factors[r] = mat2x4(vec4(1), vec4(1));
#endif
    }
}

/* What depends on this waits for load_quarters(). */
uint zero_once_loaded()
{
    float sum = 0;
    FOR_UNROLLED(uint r = 0; r < ROUNDS; r++)
        sum += abs(quarters[r][0].x * factors[r][0].x) + abs(quarters[r][1].x * factors[r][1].x);
    return uint(sum < 0);
}

/* After load_quarters(0). */
void stage_tile()
{
    float square = 0;
    for (uint first = 0; first < 4 * TILE_BLOCKS; first += ROUNDS * THREADS) {
        if (first > 0)
            load_quarters(first);
        FOR_UNROLLED(uint r = 0; r < ROUNDS; r++) {
            uint b = (first + r * THREADS + THREAD) / 4;
            bool is_in_tile = b < min(TILE_BLOCKS, X_BLOCKS - tile_start);
            float own = dot(quarters[r][0], quarters[r][0]) + dot(quarters[r][1], quarters[r][1]);
            square += is_in_tile ? own : 0;
            keep_quarter(is_in_tile, b, matrixCompMult(quarters[r], factors[r]));
        }
    }
#if NORMED
    square = subgroupAdd(square);
    if (subgroupElect())
        squares[gl_SubgroupID] = square;
    barrier();
    square = 0;
    FOR_UNROLLED(uint s = 0; s < SUBGROUPS; s += LANES)
        square += s + LANE < SUBGROUPS ? squares[s + LANE] : 0;
    sum_of_squares += subgroupAdd(square);
#else
    barrier();
#endif
}

/* To the next tile, or back to the first. */
void move_tile(uint start)
{
    if (start == tile_start)
        return;
    tile_start = start;
    if (start == 0)
        sum_of_squares = 0;
    load_quarters(0);
    barrier();
    stage_tile();
}

/* Once the last tile is in. */
float norm_gain()
{
#if NORMED
    return inversesqrt(sum_of_squares / row_length + eps);
#else
    return 1;
#endif
}
