/* A workgroup's tile of a product on cooperative matrices. It walks along k. In each step it unpacks weights into its
 * memory, and each subgroup multiplies some of them by tokens that go straight to its registers.
 *
 * Its subgroups stand DOWN the rows, ACROSS the tokens and in SLICES of a step. Each takes ROWS by TOKENS matrices of
 * sums, DEPTH at a time. With FACTORS = 2 the tile has the same rows of two matrices of weights, of one type.
 *
 * A span is two steps. A thread loads its parcels of a span at once, and unpacks one part of each in each step.
 *
 * A kernel first includes matrix_split.glsl, or another file that says what a parcel is, and declares its MATRICES
 * of WEIGHTS as weights0, weights1 and weights2. It has `k`, `slots`, the buffer `halves` of matrix_x.glsl and the
 * functions declared below, and calls multiply_tile(). */
#pragma once

#include "matrix_lanes.glsl"

#ifndef FACTORS
#define FACTORS 1
#endif
#define TILE_ROWS (DOWN * ROWS * SIDE / FACTORS)
#define TILE_TOKENS (ACROSS * TOKENS * SIDE)

/* The row of the weights for a row of the tile. If they lack that, any other. */
uint row_at(uint matrix, uint row);
/* Loads what finish() will need, ahead of time. */
vec4 prepare(uint matrix, uint token, uint row);
/* Takes the products of a token of the tile with four of its rows, even if the operands lack them. */
void finish(uint matrix, uint token, uint row, vec4 products[FACTORS], vec4 prepared);

#if MATRICES == 1
#define OF_MATRIX(matrix, call) weights0_##call
#elif MATRICES == 2
#define OF_MATRIX(matrix, call) ((matrix) == 0 ? weights0_##call : weights1_##call)
#else
#define OF_MATRIX(matrix, call) ((matrix) == 0 ? weights0_##call : (matrix) == 1 ? weights1_##call : weights2_##call)
#endif

#define WIDTH (2 * RUNS)               /* vectors of a row in a step */
#define COLUMNS (WIDTH / PART_VECTORS) /* parcels of a row in a span */
#define PARCELS (TILE_ROWS * COLUMNS)  /* of one matrix in a span */
#define OWN ((PARCELS + THREADS - 1) / THREADS)
#define PITCH (WIDTH + 1)
#define STEP_SIZE (FACTORS * TILE_ROWS * PITCH)

/* In the end the same memory takes the sums, of one matrix's tokens for each of STAGED subgroups across. */
#define STAGED (ACROSS * DOWN * SLICES * ROWS <= 32 ? ACROSS : 31 / (DOWN * SLICES * ROWS) + 1)
#define SUMS_PITCH (DOWN * ROWS * SIDE_FLOATS + 2)
#define SLICE_SIZE (STAGED * SIDE * SUMS_PITCH)
#define QUADS (STAGED * SIDE * TILE_ROWS / 4)
#define OWN_QUADS ((QUADS + THREADS - 1) / THREADS)

shared uvec4 tiles[2 * STEP_SIZE > SLICES *SLICE_SIZE ? 2 * STEP_SIZE : SLICES *SLICE_SIZE];

#define DOWN_ID (gl_SubgroupID % DOWN)
#define ACROSS_ID (gl_SubgroupID / DOWN % ACROSS)
#define SLICE_ID (gl_SubgroupID / (DOWN * ACROSS) % SLICES)

parcel held[FACTORS * OWN], coming[FACTORS * OWN];
left_matrix tokens[DEPTH][TOKENS];
sum_matrix sums[TOKENS][ROWS];

/* Of a thread's parcel n. Eight neighbours take rows that lie in different banks. */
uint row_of(uint n)
{
    const uint APART = min(WIDTH, 8), TOGETHER = 8 / APART;
    uint row = (n % OWN * THREADS + THREAD) / COLUMNS;
    return row / 8 * 8 + row % TOGETHER * APART + row % 8 / TOGETHER;
}

uint column_of(uint n)
{
    return (n % OWN * THREADS + THREAD) % COLUMNS;
}

bool has_parcel(uint n)
{
    return PARCELS % THREADS == 0 || n % OWN * THREADS + THREAD < PARCELS;
}

uint last_span()
{
    return (k - 1) / (32 * RUNS);
}

void fetch_weights(uint matrix, uint span)
{
    FOR_FIXED(uint n = 0; n < FACTORS * OWN; n++)
        if (has_parcel(n)) {
            uint row = row_at(matrix, row_of(n)), index = min(span, last_span()) * COLUMNS + column_of(n);
            coming[n] = OF_MATRIX(matrix + n / OWN, parcel(row, index));
        }
}

void fetch_tokens(uint matrix, uint first_slot, uint span, uint part, uint d, uint t)
{
    uint own = (SLICE_ID * DEPTH + d) * SIDE_HALVES;
    uint vector = 2 * OF_MATRIX(matrix, run(min(span, last_span()), own / 2, part)) + own % 2;
    uint at = halves_at(first_slot + ACROSS_ID * TOKENS * SIDE, vector);
    if (IS_BY_LANES(tokens[d][t]))
        tokens[d][t] = from_lane_vector(halves[at + LANE + t * LANES]);
    else
        coopMatLoad(tokens[d][t], halves, at + t * SIDE * SIDE_HALVES, SIDE_HALVES, BY_ROWS);
}

void fill(uint matrix, uint span, uint part)
{
    FOR_FIXED(uint n = 0; n < FACTORS * OWN; n++)
        if (has_parcel(n)) {
            uint index = span * COLUMNS + column_of(n);
            uvec4 vectors[PART_VECTORS] = OF_MATRIX(matrix + n / OWN, part(held[n], index, part));
            uint at = part * STEP_SIZE + (n / OWN * TILE_ROWS + row_of(n)) * PITCH + column_of(n) * PART_VECTORS;
            FOR_UNROLLED(uint v = 0; v < PART_VECTORS; v++)
                tiles[at + v] = vectors[v];
        }
}

/* A matrix of tokens is loaded for the next step as soon as it has been used. */
void multiply(uint matrix, uint first_slot, uint span, uint part)
{
    uint at = part * STEP_SIZE + DOWN_ID * ROWS * SIDE * PITCH + SLICE_ID * DEPTH * SIDE_HALVES;
    FOR_FIXED(uint d = 0; d < DEPTH; d++) {
        right_matrix weights[ROWS];
        FOR_FIXED(uint r = 0; r < ROWS; r++)
            coopMatLoad(weights[r], tiles, at + r * SIDE * PITCH + d * SIDE_HALVES, PITCH, BY_COLUMNS);
        FOR_FIXED(uint t = 0; t < TOKENS; t++) {
            FOR_FIXED(uint r = 0; r < ROWS; r++)
                sums[t][r] = coopMatMulAdd(tokens[d][t], weights[r], sums[t][r]);
            fetch_tokens(matrix, first_slot, span + part, 1 - part, d, t);
        }
    }
}

void begin_span(uint matrix, uint span)
{
    held = coming;
    fill(matrix, span, 0);
    fetch_weights(matrix, span + 1);
}

/* Each subgroup from `across` on gives its sums of matrix t, and all threads finish them, in whole lines of memory. */
void finish_tokens(uint matrix, uint across, uint t)
{
    uvec2 places[OWN_QUADS];
    vec4 prepared[OWN_QUADS];
    FOR_FIXED(uint n = 0; n < OWN_QUADS; n++) {
        uint i = min(n * THREADS + THREAD, QUADS - 1), line = i / (TILE_ROWS / 4);
        places[n] = uvec2(((across + line / SIDE) * TOKENS + t) * SIDE + line % SIDE, i % (TILE_ROWS / 4) * 4);
        prepared[n] = prepare(matrix, places[n].x, places[n].y);
    }
    barrier();
    uint own = SLICE_ID * SLICE_SIZE + (ACROSS_ID - across) * SIDE * SUMS_PITCH + DOWN_ID * ROWS * SIDE_FLOATS;
    if (ACROSS_ID - across < STAGED)
        FOR_FIXED(uint r = 0; r < ROWS; r++)
            coopMatStore(sums[t][r], tiles, own + r * SIDE_FLOATS, SUMS_PITCH, BY_ROWS);
    barrier();
    FOR_FIXED(uint n = 0; n < OWN_QUADS; n++) {
        uint i = n * THREADS + THREAD, at = i / (TILE_ROWS / 4) * SUMS_PITCH + i % (TILE_ROWS / 4);
        if (QUADS % THREADS != 0 && i >= QUADS)
            continue;
        vec4 products[FACTORS];
        FOR_UNROLLED(uint f = 0; f < FACTORS; f++) {
            products[f] = uintBitsToFloat(tiles[at + f * TILE_ROWS / 4]);
            FOR_FIXED(uint s = 1; s < SLICES; s++)
                products[f] += uintBitsToFloat(tiles[at + f * TILE_ROWS / 4 + s * SLICE_SIZE]);
        }
        finish(matrix, places[n].x, places[n].y, products, prepared[n]);
    }
}

/* `matrix` should be a constant. The tile's tokens have the slots from `first_slot` on, a multiple of SIDE. All the
 * tile's slots must exist, but they may hold anything. */
void multiply_tile(uint matrix, uint first_slot)
{
    fetch_weights(matrix, 0);
    FOR_FIXED(uint t = 0; t < TOKENS; t++) {
        FOR_FIXED(uint d = 0; d < DEPTH; d++)
            fetch_tokens(matrix, first_slot, 0, 0, d, t);
        FOR_FIXED(uint r = 0; r < ROWS; r++)
            sums[t][r] = sum_matrix(0);
    }
    begin_span(matrix, 0);
    [[dont_unroll]] for (uint span = 0; span <= last_span(); span++)
    {
        barrier();
        multiply(matrix, first_slot, span, 0);
        fill(matrix, span, 1);
        barrier();
        multiply(matrix, first_slot, span, 1);
        begin_span(matrix, span + 1);
    }
    FOR_FIXED(uint across = 0; across < ACROSS; across += STAGED)
        FOR_FIXED(uint t = 0; t < TOKENS; t++)
            finish_tokens(matrix, across, t);
}
