/* The f16 copy of x that a product reads: whole matrices of SIDE tokens, first all those of the first SIDE columns.
 * A token has a slot there. The copy is the same for every format, so one may serve several products.
 *
 * A kernel has `slots`, a multiple of SIDE. */
#pragma once

#include "matrices.glsl"

/* Where a slot has its vector of eight values. */
uint halves_at(uint slot, uint vector)
{
    return (vector / SIDE_HALVES * slots + slot) * SIDE_HALVES + vector % SIDE_HALVES;
}

/* Eight values in the order of a product's vectors, which is that in which a word's bytes are cheapest to reach. */
uvec4 to_vector(vec4 first, vec4 second)
{
    return to_halves(first.xzyw, second.xzyw);
}
