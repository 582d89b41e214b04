/* The body of the products for one token. Each workgroup brings x into its own memory while its first weights are on
 * their way. Then each subgroup takes a pair of rows at a time, and each lane UNIT columns of both.
 *
 * A kernel includes products.glsl, which says what it must declare before, defines the functions that are
 * declared below, and calls multiply_pairs(). One whose inputs choose its weights defines ROUTED, and first calls
 * await_inputs() itself. */
#pragma once

#include "overlap.glsl"

/* With AHEAD, a subgroup asks for its next STEPS steps before it multiplies those that it has. That takes twice the
 * registers. UNROLLED unrolls the loop over a row. */
#ifndef AHEAD
#define AHEAD 0
#endif
#if UNROLLED
#define FOR_ROW FOR_UNROLLED
#else
#define FOR_ROW for
#endif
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
const bool RAGGED = UNITS % (HELD_STEPS * LANES) != 0;
Held held[HELD_STEPS][2];

void fetch_batch(uint pair, uint first)
{
    FOR_UNROLLED(uint s = 0; s < HELD_STEPS; s++) {
        uint index = (first + s) * LANES + LANE;
        fetch(pair, RAGGED ? min(index, UNITS - 1) : index, held[s][0], held[s][1]);
    }
}

/* A batch's loads lie in one branch, since a compiler may wait for loads wherever branches meet. It also waits for all
 * of them at once, so nothing is gained by loading a step at a time. */
void load_batch(uint pair, uint first);
#ifndef OWN_LOAD_BATCH
void load_batch(uint pair, uint first)
{
    if (pair < pairs)
        fetch_batch(pair, first);
}
#endif

/* Runs in all invocations while x is on its way. */
void load_beside_x();
#ifndef OWN_LOAD_BESIDE_X
void load_beside_x()
{
}
#endif

void multiply_pairs()
{
    uint pair = gl_SubgroupID * gl_NumWorkGroups.x + gl_WorkGroupID.x, stride = SUBGROUPS * gl_NumWorkGroups.x;
#if defined(ASSAY_OVERLAP) && !defined(ROUTED)
    load_batch(pair, 0);
    if (!await_inputs())
        return;
    load_quarters(0);
#else
    load_quarters(0);
    load_beside_x();
    /* Loads come back in order, so x would wait behind the weights of any subgroup that asked first. */
    load_batch(pair + zero_once_loaded(), 0);
#endif
    stage_tile();

    /* All subgroups bring in a tile, so with several tiles they stay as long as the first has a pair. */
    for (uint lead = TILED ? gl_WorkGroupID.x : pair; lead < pairs; lead += stride, pair += stride) {
        bool has_pair = !TILED || pair < pairs;
        vec2 sums = vec2(0);
        Prepared prepared = has_pair ? prepare(pair) : Prepared(0);
        FOR_ROW(uint first = 0; first < ROW_STEPS; first += HELD_STEPS) {
            if (TILED && first % TILE_STEPS == 0)
                move_tile(first / TILE_STEPS * TILE_BLOCKS);
            bool more = first + HELD_STEPS < ROW_STEPS;
            uint next_pair = more ? pair : pair + stride, next = more ? first + HELD_STEPS : 0;
            Held arrived[HELD_STEPS][2] = held;
            if (AHEAD != 0)
                load_batch(next_pair, next);
            FOR_UNROLLED(uint s = 0; s < HELD_STEPS; s++) {
                uint index = (first + s) * LANES + LANE;
                if (has_pair && (!RAGGED || index < UNITS))
                    sums += multiply_held(pair, index, arrived[s][0], arrived[s][1]);
            }
            if (AHEAD == 0)
                load_batch(next_pair, next);
        }
        sums = subgroupAdd(sums);
        if (has_pair && subgroupElect())
            finish(pair, sums * norm_gain(), prepared);
    }
    announce_outputs();
}
