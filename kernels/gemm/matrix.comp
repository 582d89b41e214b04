#version 450
/* A workgroup unpacks a tile of weights in each step, and each subgroup multiplies it by tokens of its own. Meanwhile
 * the next step's x and the next span's weights are on their way to registers. */
#include "matrix.glsl"

layout(push_constant) uniform Params
{
    uint blocks, n_tokens, m, y_offset, y_stride;
};
#include "matrix_weights.glsl"
INPUT(1, uvec4, halves);
OUTPUT(2, float, y);
OUTPUT(2, vec4, y_vectors);

#define VECTORS (ROWS * SIDE * WIDTH)
#define OWN_BLOCKS ((VECTORS + THREADS - 1) / THREADS)
#define PITCH (WIDTH + 1)
#define TILE (ROWS * SIDE * PITCH)
#define PATCH (SIDE * SIDE_FLOATS)

/* Two tiles take turns. In the end each subgroup takes a patch for its ragged results. */
shared uvec4 tiles[2 * TILE > SUBGROUPS *PATCH ? 2 * TILE : SUBGROUPS *PATCH];

weight_block next_w[OWN_BLOCKS];
left_matrix this_x[TOKENS * DEPTH], next_x[TOKENS * DEPTH];
sum_matrix sums[TOKENS][ROWS];

/* Of a tile's vector i. Eight neighbours take rows that are WIDTH apart, and so write to different banks. */
uint row_of(uint i)
{
    uint row = i / WIDTH;
    return row / 8 * 8 + row % (8 / WIDTH) * WIDTH + row % 8 / (8 / WIDTH);
}

/* Rows and blocks past the last repeat it. Those rows are not stored, and those blocks meet zeros. */
void fetch_w(uint span)
{
    FOR_FIXED(uint n = 0; n < OWN_BLOCKS; n++) {
        uint i = n * THREADS + THREAD;
        next_w[n] =
            block_at(min(gl_WorkGroupID.y * ROWS * SIDE + row_of(i), m - 1), min(span * WIDTH + i % WIDTH, blocks - 1));
    }
}

void fetch_x(uint step)
{
    FOR_FIXED(uint n = 0; n < TOKENS * DEPTH; n++) {
        this_x[n] = next_x[n];
        uint at = halves_at(step, (gl_SubgroupID * TOKENS + n / DEPTH) * SIDE, n % DEPTH);
        coopMatLoad(next_x[n], halves, at, SIDE_HALVES, BY_ROWS);
    }
}

void fill(uint tile, weight_block held[OWN_BLOCKS], uint word)
{
    FOR_FIXED(uint n = 0; n < OWN_BLOCKS; n++) {
        uint i = n * THREADS + THREAD;
        if (VECTORS % THREADS == 0 || i < VECTORS)
            tiles[tile + row_of(i) * PITCH + i % WIDTH] = unpack(held[n], i % WIDTH, word);
    }
}

void multiply(uint tile)
{
    FOR_FIXED(uint d = 0; d < DEPTH; d++) {
        right_matrix weights[ROWS];
        FOR_FIXED(uint r = 0; r < ROWS; r++)
            coopMatLoad(weights[r], tiles, tile + r * SIDE * PITCH + d * SIDE_HALVES, PITCH, BY_COLUMNS);
        FOR_FIXED(uint t = 0; t < TOKENS; t++)
            FOR_FIXED(uint r = 0; r < ROWS; r++)
                sums[t][r] = coopMatMulAdd(this_x[t * DEPTH + d], weights[r], sums[t][r]);
    }
}

void store_ragged(sum_matrix sum, uint token, uint row)
{
    uint at = gl_SubgroupID * PATCH;
    subgroupBarrier();
    coopMatStore(sum, tiles, at, SIDE_FLOATS, BY_ROWS);
    subgroupBarrier();
    [[dont_unroll]] for (uint i = LANE; i < SIDE * SIDE;
                         i += LANES) if (token + i / SIDE < n_tokens && row + i % SIDE < m)
        y[y_offset + (token + i / SIDE) * y_stride + row + i % SIDE] = uintBitsToFloat(tiles[at + i / 4][i % 4]);
}

/* All subgroups go the same way: Lavapipe drops one that waits at a subgroup's barrier after another has ended. */
void store()
{
    uvec2 size = uvec2(GROUP_TOKENS, ROWS * SIDE), first = gl_WorkGroupID.xy * size;
    bool whole = all(lessThanEqual(first + size, uvec2(n_tokens, m))) && (y_offset | y_stride) % 4 == 0;
    FOR_FIXED(uint t = 0; t < TOKENS; t++)
        FOR_FIXED(uint r = 0; r < ROWS; r++) {
            uint token = first.x + (gl_SubgroupID * TOKENS + t) * SIDE, row = first.y + r * SIDE;
            if (whole)
                coopMatStore(sums[t][r], y_vectors, (y_offset + token * y_stride + row) / 4, y_stride / 4, BY_ROWS);
            else
                store_ragged(sums[t][r], token, row);
        }
}

void main()
{
    uint spans = (blocks + WIDTH - 1) / WIDTH;
    FOR_FIXED(uint i = 0; i < TOKENS * ROWS; i++)
        sums[i / ROWS][i % ROWS] = sum_matrix(0);
    fetch_w(0);
    fetch_x(0);
    for (uint span = 0; span < spans; span++) {
        weight_block held[] = next_w;
        fetch_w(span + 1);
        FOR_FIXED(uint word = 0; word < 4; word++) {
            fill(word % 2 * TILE, held, word);
            fetch_x(min(4 * span + word + 1, 4 * spans - 1));
            barrier();
            multiply(word % 2 * TILE);
        }
    }
    barrier();
    store();
}
