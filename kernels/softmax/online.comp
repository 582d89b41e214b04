#version 450
#include "subgroups.glsl"
#include "wide.glsl"

layout(push_constant) uniform Params
{
    uint count;
    float scale;
};
INPUT(0, wide, x);
OUTPUT(1, wide, y);

shared float tops[SUBGROUPS], totals[SUBGROUPS];

/* `precise` keeps the product out of an FMA, so that the largest logit less the maximum is 0. */
wide logits(uint i)
{
    precise wide scaled = x[gl_WorkGroupID.x * count + min(i, count - 1)] * scale;
    return scaled;
}

void main()
{
    // The maximum starts finite, so that logits of minus infinity give 0 and no NaN.
    float top = max(max_of(logits(0)), -3.4e38), total = 0;
    wide held[LOADS];
    for (uint first = THREAD; first < count; first += LOADS * THREADS) {
        float old = top;
        FOR_UNROLLED(uint i = 0; i < LOADS; i++) {
            held[i] = logits(first + i * THREADS);
            top = max(top, max_of(held[i]));
        }
        total *= exp(old - top);
        FOR_UNROLLED(uint i = 0; i < LOADS; i++)
            total += first + i * THREADS < count ? sum_of(exp(held[i] - top)) : 0;
    }

    float highest = subgroupMax(top);
    total = subgroupAdd(total * exp(top - highest));
    if (subgroupElect()) {
        tops[gl_SubgroupID] = highest;
        totals[gl_SubgroupID] = total;
    }
    barrier();
    FOR_UNROLLED(uint s = 0; s < SUBGROUPS; s++)
        highest = max(highest, tops[s]);
    total = 0;
    FOR_UNROLLED(uint s = 0; s < SUBGROUPS; s++)
        total += totals[s] * exp(tops[s] - highest);

    for (uint first = THREAD; first < count; first += LOADS * THREADS) {
        FOR_UNROLLED(uint i = 0; i < LOADS; i++)
            held[i] = logits(first + i * THREADS);
        FOR_UNROLLED(uint i = 0; i < LOADS; i++)
            if (first + i * THREADS < count)
                y[gl_WorkGroupID.x * count + first + i * THREADS] = exp(held[i] - highest) / total;
    }
}
