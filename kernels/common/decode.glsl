/* row_pairs.glsl for Q4_0 weights in planes, with x and norm at the first two bindings.
 *
 * A kernel has the constant `blocks`, `pairs` and `eps`, defines fetch(), prepare() and finish(), and sets NORMED and
 * STEPS. */
#pragma once

INPUT(0, vec4, x);
INPUT(1, vec4, norm);
const uint row_length = 32 * blocks;

#define INT8 1
#define UNIT 32
#include "staged_x.glsl"

#define Held q4_block
#include "formats/q4_0.glsl"
#include "row_pairs.glsl"

float dot_block(q4_block w, uint b)
{
    piece_bits bits = NO_BITS;
    bits.a = w.quants;
    bits.rest.x = w.scales >> LANE % 2 * 16;
    return dot_piece(OF_TYPE(format, TYPE_Q4_0), OF_TYPE(unpack, TYPE_Q4_0)(bits, 0), b);
}

vec2 multiply_held(uint pair, uint b, q4_block first, q4_block second)
{
    return vec2(dot_block(first, b), dot_block(second, b));
}

void main()
{
    multiply_pairs();
}
