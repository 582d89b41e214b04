/* The part of route.glsl that first chooses among equal groups of experts. */
#pragma once

/* The sum of the two largest merits among the `size` experts from `start` on. */
float group_score(float merits[HELD], uint start, uint size)
{
    uint keys[HELD];
    FOR_HELD(i)
        keys[i] = held_expert(i) - start < size ? held_keys[i] : OUT_OF_THE_RUNNING;
    uint best = best_of(keys);
    FOR_HELD(i)
        keys[i] = held_expert(i) == best ? OUT_OF_THE_RUNNING : keys[i];
    uint next = best_of(keys);
    float sum = 0;
    FOR_HELD(i)
        sum += held_expert(i) == best || held_expert(i) == next ? merits[i] : 0;
    return subgroupAdd(sum);
}

/* Takes the experts of all but the best groups out of the running. A group's first expert stands for it. */
void drop_groups(float merits[HELD])
{
    uint size = n_experts / n_groups, group_keys[HELD], kept[HELD];
    FOR_HELD(i)
        group_keys[i] = kept[i] = OUT_OF_THE_RUNNING;
    for (uint start = 0; start < n_experts; start += size) {
        uint key = ordered(floatBitsToUint(group_score(merits, start, size)));
        FOR_HELD(i)
            group_keys[i] = held_expert(i) == start ? key : group_keys[i];
    }
    for (uint place = 0; place < n_groups_used; place++) {
        uint start = best_of(group_keys);
        FOR_HELD(i)
            if (held_expert(i) - start < size) {
                kept[i] = held_keys[i];
                group_keys[i] = OUT_OF_THE_RUNNING;
            }
    }
    held_keys = kept;
}
