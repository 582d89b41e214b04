/* The body of the products for one token. Each workgroup brings x into its own memory while its first weights are on
 * their way. Then each subgroup takes a pair of rows at a time, and each lane UNIT columns of both.
 *
 * A kernel includes products.glsl, which says what it must declare before, and calls multiply_pairs(). It defines: */
#pragma once

#ifndef Prepared
#define Prepared vec2
#endif

/* Loads unit `index` of a pair's two rows. */
void fetch(uint pair, uint index, out Held first, out Held second);
/* Their products with that unit of x. */
vec2 multiply_held(uint pair, uint index, Held first, Held second);
/* Loads what finish() will need, ahead of time. */
Prepared prepare(uint pair);
/* Runs in one lane, with the pair's two products. */
void finish(uint pair, vec2 products, Prepared prepared);

const uint UNITS = row_length / UNIT, ROW_STEPS = (UNITS + LANES - 1) / LANES;
const uint HELD_STEPS = min(STEPS, ROW_STEPS), TILE_STEPS = max(TILE_BLOCKS * (32 / UNIT) / LANES, 1);
Held held[HELD_STEPS][2];

bool is_in_row(uint row_step)
{
    return UNITS % (HELD_STEPS * LANES) == 0 || row_step * LANES + LANE < UNITS;
}

void load_step(uint s, uint pair, uint first)
{
    if (pair < pairs && is_in_row(first + s))
        fetch(pair, (first + s) * LANES + LANE, held[s][0], held[s][1]);
}

void multiply_pairs()
{
    uint pair = gl_SubgroupID * gl_NumWorkGroups.x + gl_WorkGroupID.x, stride = SUBGROUPS * gl_NumWorkGroups.x;
    load_quarters(0);
    FOR_UNROLLED(uint s = 0; s < HELD_STEPS; s++)
        load_step(s, pair, 0);
    stage_tile();

    /* All subgroups bring in a tile, so with several tiles they stay as long as the first has a pair. */
    for (uint lead = TILED ? gl_WorkGroupID.x : pair; lead < pairs; lead += stride, pair += stride) {
        bool has_pair = !TILED || pair < pairs;
        vec2 sums = vec2(0);
        Prepared prepared = has_pair ? prepare(pair) : Prepared(0);
        for (uint first = 0; first < ROW_STEPS; first += HELD_STEPS) {
            if (TILED && first % TILE_STEPS == 0)
                move_tile(first / TILE_STEPS * TILE_BLOCKS);
            bool more = first + HELD_STEPS < ROW_STEPS;
            FOR_UNROLLED(uint s = 0; s < HELD_STEPS; s++) {
                if (has_pair && is_in_row(first + s))
                    sums += multiply_held(pair, (first + s) * LANES + LANE, held[s][0], held[s][1]);
                /* At once, so that the subgroup always has loads in flight. */
                load_step(s, more ? pair : pair + stride, more ? first + HELD_STEPS : 0);
            }
        }
        sums = subgroupAdd(sums);
        if (has_pair && subgroupElect())
            finish(pair, sums * norm_gain(), prepared);
    }
}
