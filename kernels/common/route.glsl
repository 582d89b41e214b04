/* One subgroup does what moe_route does for a token. A lane holds HELD of the experts.
 *
 * A kernel has the buffers `scores`, `choice_bias`, `ids` and `weight`. It has moe_route's variables as params or as
 * constants, with `by_sigmoid` for sigmoid and `steered` for biased. Only with GROUPED does it need those of groups. */
#pragma once

#include "order.glsl"
#include "sigmoid.glsl"

#define FOR_HELD(i) FOR_UNROLLED(uint i = 0; i < HELD; i++)

/* Integers have a total order, so the choices are distinct even with NaN. No float has the key 0. */
const uint OUT_OF_THE_RUNNING = 0, NO_PLACE = ~0u;
float held_scores[HELD], held_shares[HELD];
uint held_keys[HELD], held_places[HELD];

uint held_expert(uint i)
{
    return i * LANES + LANE;
}

void find_shares()
{
    if (by_sigmoid != 0) {
        FOR_HELD(i)
            held_shares[i] = sigmoid(held_scores[i]);
        return;
    }
    float top = held_scores[0], total = 0;
    FOR_HELD(i)
        top = max(top, held_scores[i]);
    top = subgroupMax(top);
    FOR_HELD(i) {
        held_shares[i] = held_expert(i) < n_experts ? exp(held_scores[i] - top) : 0;
        total += held_shares[i];
    }
    total = subgroupAdd(total);
    FOR_HELD(i)
        held_shares[i] /= total;
}

/* The first of the experts with the largest key. */
uint best_of(uint keys[HELD])
{
    uint key = keys[0], expert = held_expert(0);
    FOR_HELD(i) {
        expert = keys[i] > key ? held_expert(i) : expert;
        key = max(key, keys[i]);
    }
    return subgroupMin(key == subgroupMax(key) ? expert : ~0u);
}

#if GROUPED
#include "route_groups.glsl"
#endif

/* Gives the best `count` experts their places, and returns the last of them. The token's scores start at `first`. */
uint choose_experts(uint first, uint count)
{
    float merits[HELD];
    FOR_HELD(i) {
        held_scores[i] = scores[first + min(held_expert(i), n_experts - 1)];
        merits[i] = held_scores[i];
    }
    if (steered != 0 || GROUPED != 0) {
        find_shares();
        FOR_HELD(i)
            merits[i] = held_shares[i] + (steered != 0 ? choice_bias[min(held_expert(i), n_experts - 1)] : 0);
    }
    FOR_HELD(i) {
        held_keys[i] = held_expert(i) < n_experts ? ordered(floatBitsToUint(merits[i])) : OUT_OF_THE_RUNNING;
        held_places[i] = NO_PLACE;
    }
#if GROUPED
    drop_groups(merits);
#endif
    uint expert = 0;
    for (uint place = 0; place < count; place++) {
        expert = best_of(held_keys);
        FOR_HELD(i)
            if (held_expert(i) == expert) {
                held_keys[i] = OUT_OF_THE_RUNNING;
                held_places[i] = place;
            }
    }
    return expert;
}

/* Writes the ids and the weights of the experts that have a place, from `first` on. */
void store_choice(uint first)
{
    find_shares();
    float kept = 0;
    FOR_HELD(i)
        kept += held_places[i] != NO_PLACE ? held_shares[i] : 0;
    kept = max(subgroupAdd(kept), 1.17549435e-38); /* every chosen share may have underflowed */
    float divisor = renormalize != 0 ? max(kept + sum_eps, sum_floor) : 1;
    FOR_HELD(i)
        if (held_places[i] != NO_PLACE) {
            ids[first + held_places[i]] = held_expert(i);
            weight[first + held_places[i]] = held_shares[i] * scale / divisor;
        }
}
