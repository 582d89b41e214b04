/* The body of a kernel whose workgroups each multiply a tile of expert_groups.glsl by some rows of its expert.
 *
 * A group has too few tokens to share them out as matrix_tile.glsl does. So each subgroup unpacks ROWS matrices of rows
 * of its own, and multiplies them by all the tile's tokens, which the workgroup gathers into its memory. A step is
 * DEPTH matrices long, and a span is two steps. With FACTORS = 2 a subgroup has the same rows of two matrices of one
 * type.
 *
 * A kernel has `k`, `m`, `x_sharers`, `y_offset` and `y_stride`, declares weights0 and perhaps weights1 with WEIGHTS of
 * matrix_split.glsl, and defines combine(). Bindings 0 to 3 are those below. */
#pragma once

#include "expert_groups.glsl"

INPUT(0, uvec4, halves);
INPUT(1, token_tile, token_tiles);
INPUT(2, uint, grouped);
OUTPUT(3, float, y);
OUTPUT(3, vec4, y_vectors);

/* Four values of y from the products of the rows from `row` on, even if the expert lacks them. */
vec4 combine(uint expert, uint row, vec4 products[FACTORS]);

#if FACTORS == 1
#define OF_FACTOR(factor, call) weights0_##call
#else
#define OF_FACTOR(factor, call) ((factor) == 0 ? weights0_##call : weights1_##call)
#endif

#define OWN_ROWS (ROWS * SIDE / FACTORS)
#define FIRST_ROW ((gl_WorkGroupID.x * SUBGROUPS + gl_SubgroupID) * OWN_ROWS)
#define TILE_TOKENS (TOKENS * SIDE)
#define LAST_SPAN ((k - 1) / (32 * RUNS))
#define WIDTH (2 * RUNS)                     /* vectors of a row in a step */
#define PITCH (WIDTH + 1)                    /* so that eight rows lie in different banks */
#define COLUMNS (WIDTH / PART_VECTORS)       /* parcels of a row in a span */
#define PARCELS (OWN_ROWS * COLUMNS / LANES) /* of a lane, for each factor */
#define X_VECTORS ((TILE_TOKENS * WIDTH + THREADS - 1) / THREADS)

/* Of a thread's parcel n, and of its vector n of x. */
#define ROW_OF(n) (((n) % PARCELS * LANES + LANE) / COLUMNS)
#define COLUMN_OF(n) (((n) % PARCELS * LANES + LANE) % COLUMNS)
#define TOKEN_OF(n) (((n)*THREADS + THREAD) / WIDTH)

/* A subgroup's patch holds its weights of a step, and in the end its sums of SIDE tokens. */
#define SUMS_PITCH (ROWS * SIDE_FLOATS + 2)
#define PATCH (SIDE * (ROWS * PITCH > SUMS_PITCH ? ROWS * PITCH : SUMS_PITCH))
#define OWN_PATCH (gl_SubgroupID * PATCH)

shared uvec4 patches[SUBGROUPS * PATCH], x_tile[TILE_TOKENS * PITCH];
shared uint choice_of[TILE_TOKENS];

token_tile tile;
parcel parcels[FACTORS * PARCELS];
uvec4 x_vectors[X_VECTORS];
uint x_starts[X_VECTORS];
sum_matrix sums[TOKENS][ROWS];

/* Rows and tokens past the last repeat it, and are not stored. */
void fetch_weights(uint span)
{
    FOR_FIXED(uint n = 0; n < FACTORS * PARCELS; n++) {
        uint row = tile.expert * m + min(FIRST_ROW + ROW_OF(n), m - 1);
        parcels[n] = OF_FACTOR(n / PARCELS, parcel(row, min(span, LAST_SPAN) * COLUMNS + COLUMN_OF(n)));
    }
}

void find_tokens()
{
    FOR_FIXED(uint n = 0; n < X_VECTORS; n++) {
        uint choice = grouped[tile.first + min(TOKEN_OF(n), tile.count - 1)];
        x_starts[n] = choice / x_sharers * (LAST_SPAN + 1) * 2 * WIDTH;
        if (THREAD % WIDTH == 0 && TOKEN_OF(n) < tile.count)
            choice_of[TOKEN_OF(n)] = choice;
    }
}

void fetch_x(uint span, uint part)
{
    uint vector = 2 * weights0_run(min(span, LAST_SPAN), THREAD % WIDTH / 2, part) + THREAD % 2;
    FOR_FIXED(uint n = 0; n < X_VECTORS; n++)
        x_vectors[n] = halves[x_starts[n] + vector];
}

void fill(uint span, uint part)
{
    FOR_FIXED(uint n = 0; n < X_VECTORS; n++)
        if (TILE_TOKENS * WIDTH % THREADS == 0 || TOKEN_OF(n) < TILE_TOKENS)
            x_tile[TOKEN_OF(n) * PITCH + THREAD % WIDTH] = x_vectors[n];
    FOR_FIXED(uint n = 0; n < FACTORS * PARCELS; n++) {
        uvec4 vectors[PART_VECTORS] = OF_FACTOR(n / PARCELS, part(parcels[n], span * COLUMNS + COLUMN_OF(n), part));
        uint at = OWN_PATCH + (n / PARCELS * OWN_ROWS + ROW_OF(n)) * PITCH + COLUMN_OF(n) * PART_VECTORS;
        FOR_UNROLLED(uint v = 0; v < PART_VECTORS; v++)
            patches[at + v] = vectors[v];
    }
}

/* Matrices that hold no token are multiplied too: branches around them cost more than they save. */
void multiply()
{
    right_matrix weights[DEPTH][ROWS];
    FOR_FIXED(uint d = 0; d < DEPTH; d++)
        FOR_FIXED(uint r = 0; r < ROWS; r++)
            coopMatLoad(weights[d][r], patches, OWN_PATCH + r * SIDE * PITCH + d * SIDE_HALVES, PITCH, BY_COLUMNS);
    FOR_FIXED(uint t = 0; t < TOKENS; t++)
        FOR_FIXED(uint d = 0; d < DEPTH; d++) {
            left_matrix tokens;
            coopMatLoad(tokens, x_tile, t * SIDE * PITCH + d * SIDE_HALVES, PITCH, BY_ROWS);
            FOR_FIXED(uint r = 0; r < ROWS; r++)
                sums[t][r] = coopMatMulAdd(tokens, weights[d][r], sums[t][r]);
        }
}

/* The next step's operands are on their way while this one's are multiplied. */
void take_step(uint span, uint part)
{
    fill(span, part);
    fetch_x(span + part, 1 - part);
    if (part == 1)
        fetch_weights(span + 1);
    barrier();
    multiply();
    barrier();
}

void store(uint choice, uint row, vec4 values)
{
    uint at = y_offset + choice * y_stride + row;
    if (row + 4 <= m && at % 4 == 0)
        y_vectors[at / 4] = values;
    else
        FOR_UNROLLED(uint i = 0; i < 4; i++)
            if (row + i < m)
                y[at + i] = values[i];
}

/* Stores the sums in the patch, which are of the SIDE tokens from `first` on. */
void scatter(uint first)
{
    const uint QUADS = OWN_ROWS / 4;
    [[dont_unroll]] for (uint i = LANE; i < SIDE * QUADS; i += LANES)
    {
        uint token = first + i / QUADS, row = FIRST_ROW + i % QUADS * 4;
        vec4 products[FACTORS];
        FOR_UNROLLED(uint f = 0; f < FACTORS; f++)
            products[f] = uintBitsToFloat(patches[OWN_PATCH + i / QUADS * SUMS_PITCH + f * QUADS + i % QUADS]);
        if (token < tile.count)
            store(choice_of[token], row, combine(tile.expert, row, products));
    }
}

/* Only the small inner loop names the sums, which stay in registers only if every such loop is unrolled. */
void finish()
{
    [[dont_unroll]] for (uint first = 0; first < tile.count; first += SIDE)
    {
        FOR_FIXED(uint t = 0; t < TOKENS; t++)
            if (t * SIDE == first)
                FOR_FIXED(uint r = 0; r < ROWS; r++)
                    coopMatStore(sums[t][r], patches, OWN_PATCH + r * SIDE_FLOATS, SUMS_PITCH, BY_ROWS);
        barrier();
        scatter(first);
        barrier();
    }
}

void main()
{
    tile = token_tiles[gl_WorkGroupID.y];
    if (tile.count == 0)
        return;
    fetch_weights(0);
    find_tokens();
    fetch_x(0, 0);
    FOR_FIXED(uint t = 0; t < TOKENS; t++)
        FOR_FIXED(uint r = 0; r < ROWS; r++)
            sums[t][r] = sum_matrix(0);
    [[dont_unroll]] for (uint span = 0; span <= LAST_SPAN; span++)
    {
        take_step(span, 0);
        take_step(span, 1);
    }
    finish();
}
