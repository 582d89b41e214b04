#version 450
/* While a step's tiles are multiplied, the next step's x and the next span's weights are on their way to registers. */
#define SUBGROUPS (ROWS / OWN_ROWS * TOKENS / OWN_TOKENS)
#include "matrix.glsl"

layout(push_constant) uniform Params
{
    uint blocks, n_tokens, m, y_offset, y_stride;
};
#include "matrix_weights.glsl"
INPUT(1, uvec4, halves);
OUTPUT(2, float, y);
OUTPUT(2, vec4, y_vectors);

#define W_VECTORS (ROWS * SIDE * WIDTH)
#define PITCH (WIDTH + 1)
#define STAGE ((ROWS + TOKENS) * SIDE * PITCH)
#define SHARE(vectors) (((vectors) + THREADS - 1) / THREADS)
#define MINE(vectors, n) ((vectors) % THREADS == 0 || (n)*THREADS + THREAD < (vectors))

/* A stage is a tile of weights, then one of x. In the end each subgroup takes a patch for its ragged results. */
#define PATCH (SIDE * SIDE_FLOATS)
shared uvec4 tiles[SETS * STAGE > SUBGROUPS *PATCH ? SETS *STAGE : SUBGROUPS *PATCH];

weight_block next_w[SHARE(W_VECTORS)];
uvec4 next_x[SHARE(X_VECTORS)];
sum_matrix sums[OWN_TOKENS][OWN_ROWS];

/* Rows and blocks past the last repeat it. Those rows are not stored, and those blocks meet zeros. */
void fetch_w(uint span)
{
    FOR_FIXED(uint n = 0; n < next_w.length(); n++) {
        uint i = n * THREADS + THREAD;
        next_w[n] = block_at(min(gl_WorkGroupID.y * ROWS * SIDE + row_of(i), m - 1),
                             min(span * WIDTH + column_of(i), blocks - 1));
    }
}

void fetch_x(uint step, uint steps)
{
    FOR_FIXED(uint n = 0; n < next_x.length(); n++)
        if (MINE(X_VECTORS, n))
            next_x[n] = halves[(gl_WorkGroupID.x * steps + min(step, steps - 1)) * X_VECTORS + n * THREADS + THREAD];
}

void fill(uint stage, weight_block held[SHARE(W_VECTORS)], uint word)
{
    FOR_FIXED(uint n = 0; n < next_w.length(); n++) {
        uint i = n * THREADS + THREAD;
        if (MINE(W_VECTORS, n))
            tiles[stage + row_of(i) * PITCH + column_of(i)] = unpack(held[n], column_of(i), word);
    }
    FOR_FIXED(uint n = 0; n < next_x.length(); n++) {
        uint i = n * THREADS + THREAD;
        if (MINE(X_VECTORS, n))
            tiles[stage + (ROWS * SIDE + row_of(i)) * PITCH + column_of(i)] = next_x[n];
    }
}

void multiply(uint w_at, uint x_at)
{
    FOR_FIXED(uint d = 0; d < WIDTH; d += SIDE_HALVES) {
        right_matrix weights[OWN_ROWS];
        FOR_FIXED(uint r = 0; r < OWN_ROWS; r++)
            coopMatLoad(weights[r], tiles, w_at + r * SIDE * PITCH + d, PITCH, BY_COLUMNS);
        FOR_FIXED(uint t = 0; t < OWN_TOKENS; t++) {
            left_matrix tokens;
            coopMatLoad(tokens, tiles, x_at + t * SIDE * PITCH + d, PITCH, BY_ROWS);
            FOR_FIXED(uint r = 0; r < OWN_ROWS; r++)
                sums[t][r] = coopMatMulAdd(tokens, weights[r], sums[t][r]);
        }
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
void store(uint token, uint row)
{
    uvec2 end = (gl_WorkGroupID.xy + 1) * uvec2(TOKENS, ROWS) * SIDE;
    bool whole = end.x <= n_tokens && end.y <= m && (y_offset | y_stride) % 4 == 0;
    FOR_FIXED(uint t = 0; t < OWN_TOKENS; t++)
        FOR_FIXED(uint r = 0; r < OWN_ROWS; r++)
            if (whole)
                coopMatStore(sums[t][r], y_vectors, (y_offset + (token + t * SIDE) * y_stride + row + r * SIDE) / 4,
                             y_stride / 4, BY_ROWS);
            else
                store_ragged(sums[t][r], token + t * SIDE, row + r * SIDE);
}

void main()
{
    uint row = gl_SubgroupID % (ROWS / OWN_ROWS) * OWN_ROWS * SIDE;
    uint token = gl_SubgroupID / (ROWS / OWN_ROWS) * OWN_TOKENS * SIDE;
    uint spans = (blocks + WIDTH - 1) / WIDTH;
    FOR_FIXED(uint i = 0; i < OWN_TOKENS * OWN_ROWS; i++)
        sums[i / OWN_ROWS][i % OWN_ROWS] = sum_matrix(0);
    fetch_w(0);
    fetch_x(0, 4 * spans);
    for (uint span = 0; span < spans; span++) {
        weight_block held[] = next_w;
        fetch_w(span + 1);
        FOR_FIXED(uint word = 0; word < 4; word++) {
            uint stage = word % SETS * STAGE;
            if (SETS == 1)
                barrier();
            fill(stage, held, word);
            fetch_x(4 * span + word + 1, 4 * spans);
            barrier();
            multiply(stage + row * PITCH, stage + (ROWS * SIDE + token) * PITCH);
        }
    }
    barrier();
    store(gl_WorkGroupID.x * TOKENS * SIDE + token, gl_WorkGroupID.y * ROWS * SIDE + row);
}
