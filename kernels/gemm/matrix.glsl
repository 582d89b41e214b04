/* The order in which both passes walk along k. A span is WIDTH blocks, and takes four steps. In step j, a row has a
 * vector of eight f16s from each block: those whose quants lie in its word j. So a thread loads a block once, and
 * unpacks one word of it in each step. */
#include "matrices.glsl"

#define WIDTH (DEPTH * SIDE_HALVES)
#define GROUP_TOKENS (SUBGROUPS * TOKENS * SIDE)

/* Where the f16 copy of x has matrix d of a step, for the SIDE tokens from this one of the workgroup's. */
uint halves_at(uint step, uint token, uint d)
{
    return ((step * gl_NumWorkGroups.x + gl_WorkGroupID.x) * GROUP_TOKENS + token) * WIDTH + d * SIDE * SIDE_HALVES;
}
