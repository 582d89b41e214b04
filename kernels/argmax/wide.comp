#version 450
#include "subgroups.glsl"
#include "wide.glsl"

layout(push_constant) uniform Params
{
    uint count;
};
INPUT(0, wide, x);
OUTPUT(1, uint, index);

shared float tops[SUBGROUPS];
shared uint places[SUBGROUPS];

/* Every lane gets the subgroup's best. A NaN counts as a tie, so the place is always one of the row's. */
void agree(inout float top, inout uint place)
{
    float highest = subgroupMax(top);
    place = subgroupMin(top < highest ? WIDTH * count - 1 : place);
    top = highest;
}

void main()
{
    uint row = gl_WorkGroupID.x * count, place = 0;
    float top = vec4(x[row]).x;
    for (uint first = THREAD; first < count; first += LOADS * THREADS)
        FOR_UNROLLED(uint i = 0; i < LOADS; i++) {
            uint at = min(first + i * THREADS, count - 1);
            vec4 values = vec4(x[row + at]);
            FOR_UNROLLED(uint j = 0; j < WIDTH; j++) {
                place = values[j] > top ? WIDTH * at + j : place;
                top = max(top, values[j]);
            }
        }

    agree(top, place);
    if (subgroupElect()) {
        tops[gl_SubgroupID] = top;
        places[gl_SubgroupID] = place;
    }
    barrier();
    top = tops[LANE % SUBGROUPS];
    place = places[LANE % SUBGROUPS];
    agree(top, place);
    if (THREAD == 0)
        index[gl_WorkGroupID.x] = place;
}
