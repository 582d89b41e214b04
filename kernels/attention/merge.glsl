/* Joins the results of online softmaxes over COUNT parts of the keys. PART(i, 0) is the largest score of part i,
 * PART(i, 1) the sum of its weights, and the rest its weighted sum of values. */
#pragma once

/* The largest score, the sum of weights and weighted value d, for all the parts together. */
vec3 merge(uint d)
{
    float top = PART(0, 0);
    FOR_UNROLLED(uint i = 1; i < COUNT; i++)
        top = max(top, PART(i, 0));
    vec2 sums = vec2(0);
    FOR_UNROLLED(uint i = 0; i < COUNT; i++)
        sums += exp(PART(i, 0) - top) * vec2(PART(i, 1), PART(i, 2 + d));
    return vec3(top, sums);
}
