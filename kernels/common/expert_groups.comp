#version 450
/* A workgroup lists one expert's group. There are no atomics, so the order is the same in every run. */
#include "expert_groups.glsl"
#include "subgroups.glsl"

layout(push_constant) uniform Params
{
    uint choices, first_id, tile_tokens, most_tiles;
};
INPUT(0, uint, ids);
OUTPUT(1, token_tile, token_tiles);
OUTPUT(2, uint, grouped);

#define EXPERT gl_WorkGroupID.x

shared uvec2 counts[SUBGROUPS];

/* `before` choices went to earlier experts. Each of those is left a tile more than its share, so a workgroup need not
 * know how long their groups are. The last expert also takes the tiles that absent experts leave over. */
void cut_into_tiles(uint before, uint count)
{
    uint first = before / tile_tokens + EXPERT;
    uint end = EXPERT + 1 < gl_NumWorkGroups.x ? (before + count) / tile_tokens + EXPERT + 1 : most_tiles;
    for (uint i = THREAD; first + i < end; i += THREADS) {
        uint taken = min(i * tile_tokens, count);
        token_tiles[first + i] = token_tile(EXPERT, before + taken, min(count - taken, tile_tokens), 0);
    }
}

void main()
{
    uint before = 0, own = 0;
    for (uint choice = THREAD; choice < choices; choice += THREADS) {
        uint expert = ids[choice] - first_id;
        before += uint(expert < EXPERT);
        own += uint(expert == EXPERT);
    }
    uint rank = subgroupExclusiveAdd(own);
    uvec2 total = subgroupAdd(uvec2(before, own));
    if (subgroupElect())
        counts[gl_SubgroupID] = total;
    barrier();
    total = uvec2(0);
    FOR_UNROLLED(uint s = 0; s < SUBGROUPS; s++) {
        total += counts[s];
        rank += s < gl_SubgroupID ? counts[s].y : 0;
    }
    cut_into_tiles(total.x, total.y);
    for (uint choice = THREAD; choice < choices; choice += THREADS)
        if (ids[choice] - first_id == EXPERT) {
            grouped[total.x + rank] = choice;
            rank++;
        }
}
