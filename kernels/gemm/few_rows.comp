#version 450
/* Each lane sums some columns of a whole patch of products, so a small matrix still gives every lane work, and all
 * loads are contiguous. Neighbouring patches meet their common rows in the cache. */
#define PATCHES (ACROSS * DOWN)
#define SUBGROUPS (PATCHES * PARTS)
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint m, vectors, n_tokens, y_offset, y_stride;
};
INPUT(0, vec4, w);
INPUT(1, vec4, x);
OUTPUT(2, float, y);

#define SIDE 8
#define AREA (SIDE * SIDE)
#define SHARERS (LANES < AREA ? LANES : AREA)

shared float parts[PARTS][PATCHES][AREA];
float sums[AREA];

/* The first token and the first row of one of the workgroup's patches. */
uvec2 corner(uint index)
{
    return (gl_WorkGroupID.xy * uvec2(ACROSS, DOWN) + uvec2(index % ACROSS, index / ACROSS)) * SIDE;
}

/* Rows and tokens past the last repeat it. */
void add_products(uvec2 first, uint column)
{
    vec4 weights[SIDE], values[SIDE];
    FOR_UNROLLED(uint i = 0; i < SIDE; i++) {
        weights[i] = w[min(first.y + i, m - 1) * vectors + column];
        values[i] = x[min(first.x + i, n_tokens - 1) * vectors + column];
    }
    FOR_UNROLLED(uint c = 0; c < 4; c++)
        FOR_UNROLLED(uint i = 0; i < AREA; i++)
            sums[i] = fma(values[i / SIDE][c], weights[i % SIDE][c], sums[i]);
}

/* In each round a lane hands half of its sums to a partner, and adds to the other half. That takes one shuffle for each
 * sum, and leaves lane l with the totals from l * AREA / SHARERS on. */
void add_across_lanes()
{
    FOR_UNROLLED(uint apart = SHARERS / 2; apart > 0; apart /= 2) {
        bool upper = (LANE & apart) != 0;
        FOR_UNROLLED(uint i = 0; i < AREA / 2; i++)
            if (i < apart * (AREA / SHARERS)) {
                float low = sums[i], high = sums[i + apart * (AREA / SHARERS)];
                sums[i] = (upper ? high : low) + subgroupShuffleXor(upper ? low : high, apart);
            }
    }
}

void main()
{
    uint own = gl_SubgroupID % PATCHES, part = gl_SubgroupID / PATCHES;
    FOR_UNROLLED(uint i = 0; i < AREA; i++)
        sums[i] = 0;
    for (uint column = part * SHARERS + LANE; LANE < SHARERS && column < vectors; column += PARTS * SHARERS)
        add_products(corner(own), column);
    add_across_lanes();
    FOR_UNROLLED(uint i = 0; i < AREA / SHARERS; i++)
        if (LANE < SHARERS)
            parts[part][own][LANE * (AREA / SHARERS) + i] = sums[i];
    barrier();
    for (uint i = THREAD; i < PATCHES * AREA; i += THREADS) {
        float sum = 0;
        FOR_UNROLLED(uint p = 0; p < PARTS; p++)
            sum += parts[p][i / AREA][i % AREA];
        uvec2 at = corner(i / AREA) + uvec2(i % AREA / SIDE, i % SIDE);
        if (at.x < n_tokens && at.y < m)
            y[y_offset + at.x * y_stride + at.y] = sum;
    }
}
