/* The invocations of a folded grid, in teams of neighbours. A team's size is 1 << bits, and at most a workgroup's. */
#pragma once

#include "subgroups.glsl"

uint team_index(uint bits)
{
    return (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * (THREADS >> bits) + (THREAD >> bits);
}

uint team_member(uint bits)
{
    return THREAD & (1u << bits) - 1u;
}

/* Over those of a team that are in this subgroup. The whole subgroup must call it. */
float team_add(uint bits, float sum)
{
    FOR_UNROLLED(uint apart = 1; apart < LANES; apart *= 2) {
        if (apart < 1u << bits)
            sum += subgroupShuffleXor(sum, apart);
    }
    return sum;
}
