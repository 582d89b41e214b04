/* Joins the results of online softmaxes over COUNT parts of a head's keys. WEIGHTS(head, i) is the largest score of
 * part i and the sum of its weights, and SUM(head, i, d) is value d of its weighted sum. */
#pragma once

/* The largest score, the sum of weights and weighted value d, for all the parts together. */
vec3 merge(uint head, uint d)
{
    float top = WEIGHTS(head, 0).x;
    FOR_UNROLLED(uint i = 1; i < COUNT; i++)
        top = max(top, WEIGHTS(head, i).x);
    vec2 merged = vec2(0);
    FOR_UNROLLED(uint i = 0; i < COUNT; i++)
        merged += exp(WEIGHTS(head, i).x - top) * vec2(WEIGHTS(head, i).y, SUM(head, i, d));
    return vec3(top, merged);
}
